#include "front/source/source_file.h"
