// Replaced by passes.h.
#include "check/model/passes.h"
