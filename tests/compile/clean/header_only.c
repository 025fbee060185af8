/* Nothing that a header declares is reported as unused. */
#include "shop.h"
