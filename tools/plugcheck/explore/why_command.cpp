#include <algorithm>
#include <tuple>

#include "graph/reach.hpp"
#include "plugcheck/base/escape.hpp"
#include "plugcheck/base/json_writer.hpp"
#include "plugcheck/base/terminal.hpp"
#include "plugcheck/base/text.hpp"
#include "plugcheck/explore/commands.hpp"
#include "plugcheck/explore/selection.hpp"
#include "plugcheck/explore/subject_options.hpp"

namespace plugcheck {
namespace {

std::string SitesAsJson(const std::vector<Site>& sites) {
  JsonWriter json;
  json.BeginObject().Key("sites").BeginArray();
  for (const Site& site : sites) {
    json.BeginObject().Field("file", site.location.file).Field("line", site.location.line);
    json.Field("chain", site.chain).Key("steps").BeginArray();
    for (const Step& step : site.steps) {
      json.BeginObject().Field("message", step.message).Field("file", step.location.file);
      json.Field("line", step.location.line).EndObject();
    }
    json.EndArray().EndObject();
  }
  return json.EndArray().EndObject().text();
}

class WhyCommand : public Command {
 public:
  explicit WhyCommand(Subjects subjects) : input_(std::move(subjects)) {}

  void Declare(Options& options) override {
    options.push_back({"--entry", &entry_, "The plugin or module that is loaded first", "NAME", true});
    options.push_back({"--target", &targets_, "What it may load eagerly; may repeat", "NAME", true});
    options.push_back(
        {.name = "--format", .target = &format_, .help = "How to report", .choices = {"text", "json"}});
    input_.Declare(options);
  }

  int Run() override {
    auto sites = input_.subject().FindSites(input_.paths(), input_.LoadConfig(), entry_, targets_);
    std::ranges::sort(sites, [](const Site& a, const Site& b) {
      return std::tie(a.location, a.chain) < std::tie(b.location, b.chain);
    });
    Print(format_ == "json" ? SitesAsJson(sites) : SitesAsText(sites));
    return kExitClean;
  }

 private:
  std::string SitesAsText(const std::vector<Site>& sites) const {
    std::string text;
    for (const Site& site : sites) {
      text += Styled(Style::kBold, Printable(site.location.ToString()) + ":") + " " +
              Printable(Join(site.chain, " -> ")) + "\n";
      for (const Step& step : site.steps) {
        text += "  " + Styled(Style::kDim, Printable(step.location.ToString()) + ":") + " " +
                Printable(step.message) + "\n";
      }
      text += '\n';
    }
    const std::string targets = Join(targets_, " or ");
    return text +
           Printable(sites.empty() ? entry_ + " does not load " + targets + " eagerly."
                                   : entry_ + " loads " + targets + " eagerly through " +
                                         Count(sites.size(), "site") + ".") +
           "\n";
  }

  SubjectOptions input_;
  std::string entry_;
  std::vector<std::string> targets_;
  std::string format_ = "text";
};

}  // namespace

std::vector<Site> Subject::FindSites(const std::vector<std::string>& paths, const Config& config,
                                     const std::string& entry, const std::vector<std::string>& targets) {
  DependencyGraph graph = ReadGraph(paths, config);
  DropLazyEdges(graph);
  Sort(graph);
  const auto entries = MatchNodes(graph, {entry}, "--entry");
  std::vector<bool> is_target(graph.nodes.size());
  for (const auto node : MatchNodes(graph, targets, "--target")) is_target[node] = true;
  // What a target loads in turn is its own business, unless it is the entry too.
  std::erase_if(graph.edges, [&](const auto& edge) {
    return is_target[edge.from] && !std::ranges::binary_search(entries, edge.from);
  });

  const lazyplug::graph::Reach reach(ToDigraph(graph), entries);
  std::vector<Site> sites;
  for (lazyplug::graph::EdgeIndex last = 0; last < graph.edges.size(); ++last) {
    if (!is_target[graph.edges[last].to] || !reach.contains(graph.edges[last].from)) continue;
    auto path = reach.PathTo(graph.edges[last].from);
    path.push_back(last);
    Site site{graph.edges[last].location, {graph.nodes[graph.edges[path.front()].from].name}};
    for (const auto index : path) {
      const auto& edge = graph.edges[index];
      const std::string& name = graph.nodes[edge.to].name;
      site.steps.push_back({edge.location, site.chain.back() + " " + graph.eager_verb + " " + name});
      site.chain.push_back(name);
    }
    sites.push_back(std::move(site));
  }
  return sites;
}

std::unique_ptr<Command> MakeWhyCommand(Subjects subjects) {
  return std::make_unique<WhyCommand>(std::move(subjects));
}

}  // namespace plugcheck
