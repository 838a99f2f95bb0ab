// Removes what a host function does about errors that its derivative can't meet, or can't look for.
#pragma once

#include "tree/stmt.h"

namespace adgen {

// Every status is 0, as are the streams that the function creates and most offsets. Puts that in, and takes out the
// branches that it decides. The body may have jumps.
void foldZeros(Block& body);

// Drops each exit or throw that is taken on the word of a call that isn't made, such as one that opens a log file.
void dropUnknowableExits(Block& body);

}  // namespace adgen
