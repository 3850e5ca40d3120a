#include "platform/pages.hpp"
