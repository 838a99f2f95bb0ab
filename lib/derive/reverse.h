// Reverse mode: one mechanical pass. It knows no function by name, and leaves to the planner how adjoints reach memory
// and where tapes lie.
//
// The adjoint of a block is the block itself, which brings every value into being, followed by the adjoints of its
// statements, last first. A branch or a loop's trip is reversed by the same rule, so it runs again just before its
// adjoint. What an assignment overwrites is copied first, and what a loop carries is put on a tape. Most of that is
// never read, and tidying removes it.
//
// A barrier reverses to a barrier, so the threads of a block go back through the phases together, and in each one touch
// only what they touched on the way forwards. Where all threads are in step, they copy a shared array and put it back
// together. Within a thread's own branches and loops, and in global memory, each undoes its own stores.
#pragma once

#include <functional>

#include "analysis/selection.h"
#include "derive/helpers.h"
#include "tree/walk.h"

namespace adgen {

struct ReverseInputs {
  const Activity& activity;
  const Selection& selection;
  HelperAdjoints& helpers;
  Substitution adjoints;  // of what is not local
  Substitution seeds;     // the first values of locals' adjoints, where they are not zero
  // The arrays in memory whose stores are read back, and their working copies. Other stores are left out.
  Substitution workingCopies;
  // Whether no two trips of a loop touch one element of an array.
  std::function<bool(const Stmt& loop, const Var& array)> areTripsApart;
  // Whether a store to a local array may replace an earlier one. Unset: any may.
  std::function<bool(const Stmt& store)> mayOverwrite;
  // The checkpoint schedule of a loop, a type in the support code; empty if its tape has room for every trip.
  std::function<std::string(const Stmt& loop)> scheduleOf;
  VarSet exchanged;  // the working copies through which threads pass values
  // The shared arrays whose loads see only what their own trip stored, so that no store to them needs undoing.
  VarSet refilled;
  VarSet marked;  // outputs whose stores leave a Meaning::Stored behind, which nothing reads
  // Whether a loop may make enough trips for its tape to be worth shrinking. Unset: every loop gets a plain tape.
  std::function<bool(const Stmt& loop)> isLong;
};

struct Reversed {
  Block body;
  VarMap<const Stmt*> saves;  // tapes and copies of old values, each with the statement that overwrites those
  // For sums that long loops form, the variables in which their reverse forms them again. Nothing reads those yet.
  Substitution recounts;
  std::map<const Stmt*, std::int64_t> tripsPerSlot;  // of the loops whose tapes leave trips out
  VarMap<std::string> methods;  // a sentence on each shrunk tape or Jacobian, which may yet turn out to be unused
};

// `body` has no jumps, and every active call in it has a derivative.
Reversed reverse(const Block& body, const ReverseInputs& inputs);

}  // namespace adgen
