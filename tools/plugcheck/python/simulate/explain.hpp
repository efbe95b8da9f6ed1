// From the machine's numbers to words and places.
#pragma once

#include "plugcheck/python/simulate/machine/machine.hpp"
#include "plugcheck/python/simulate/simulator.hpp"

namespace plugcheck::python {

// An exception that reaches the prompt.
Problem ExplainException(Machine& machine, Value exception);
Problem ExplainRemark(Machine& machine, const Machine::Remark& remark);
Import ExplainEdge(Machine& machine, const Machine::Edge& edge);

}  // namespace plugcheck::python
