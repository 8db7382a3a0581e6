#include "base/interrupt.h"

thread_local const atomic_int *interrupt_flag;
