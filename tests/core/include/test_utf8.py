"""How a path crosses on Windows, against CPython's codecs."""

import random
import subprocess

CONVERTER = r"""
#include <cstdio>
#include <lazyplug/detail/utf8.hpp>

int main() {
  std::string line;
  for (int next = 0; (next = std::getchar()) != EOF;) {
    if (next != '\n') {
      line += static_cast<char>(next);
      continue;
    }
    for (char16_t unit : lazyplug::detail::FromUtf8<std::u16string>(line).value_or(u"refused"))
      std::printf("%04x", unit);
    std::puts("");
    line.clear();
  }
}
"""


def expected(encoded):
    try:
        units = encoded.decode("utf-8", "surrogatepass").encode("utf-16-be", "surrogatepass")
        if units.decode("utf-16-be", "surrogatepass").encode("utf-8", "surrogatepass") == encoded:
            return units.hex()
    except UnicodeError:
        pass
    return "refused".encode("utf-16-be").hex()


def test_every_name_of_a_file_crosses_and_nothing_else(source_dir, tmp_path):
    program = tmp_path / "convert"
    command = ["c++", "-std=c++20", f"-I{source_dir}/core/include", "-o", program, "-xc++", "-"]
    subprocess.run(command, input=CONVERTER, text=True, check=True)
    edges = "\0a\x7f\x80\u07ff\u0800\ud800\udbff\udc00\udfff\uffff\U00010000\U0010ffff"
    cases = [(a + b).encode("utf-8", "surrogatepass") for a in edges for b in edges]
    choose = random.Random(0).choices
    cases += [
        bytes(choose(b"a\x80\x8f\x90\xa0\xbf\xc0\xc2\xe0\xed\xf0\xf4\xf7\xff", k=n % 5)) for n in range(20000)
    ]
    said = subprocess.run([program], input=b"\n".join(cases) + b"\n", capture_output=True, check=True).stdout
    assert said.decode().splitlines() == [expected(case) for case in cases]
