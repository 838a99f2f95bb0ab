#include "executor/races.h"

#include <algorithm>

namespace adgen::executor {

void Timeline::startLaunch() {
  launchStart_ = ++now_;
  blockStarts_.clear();
}

void Timeline::startBlock() {
  blockStart_ = lastBarrier_ = ++now_;
  blockStarts_.push_back(now_);
}

void Timeline::syncWarp(unsigned warp, std::uint32_t lanes) {
  ++now_;
  LaneTimes seen{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    if (!(lanes >> lane & 1)) continue;
    std::ranges::transform(seen, synced_[warp * kWarpSize + lane], seen.begin(), std::ranges::max);
    seen[lane] = now_;
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    if (lanes >> lane & 1) synced_[warp * kWarpSize + lane] = seen;
}

std::uint64_t Timeline::blockOf(Access access) const {
  return std::ranges::upper_bound(blockStarts_, access.time) - blockStarts_.begin() - 1;
}

History::Page& History::pageFor(std::uint64_t offset, bool wholeWords) {
  Page& page = pages_[offset / kPageBytes];
  if (page.cells.empty()) page.cells.resize(kPageBytes >> page.shift);
  if (wholeWords || page.shift == 0) return page;
  std::vector<Cell> bytes(kPageBytes);
  for (std::uint64_t byte = 0; byte < kPageBytes; ++byte) bytes[byte] = page.cells[byte >> page.shift];
  page = {0, std::move(bytes)};
  return page;
}

std::optional<Conflict> History::visitCell(const Timeline& timeline, const Visit& visit, Cell& cell) {
  const auto isRival = [&](Access earlier) { return !timeline.orders(earlier, visit.access.thread, visit.space); };
  const auto rivalIn = [&](const Witnesses& witnesses) { return std::ranges::find_if(witnesses, isRival); };

  if (isRival(cell.write)) {
    if (!visit.changesNothing) return Conflict{cell.write, AccessKind::Write};
  } else if (visit.kind == AccessKind::Write) {
    cell.write = visit.access;
  }
  if (visit.kind != AccessKind::Read)
    if (const auto* rival = rivalIn(cell.reads); rival != cell.reads.end()) return Conflict{*rival, AccessKind::Read};
  if (visit.kind != AccessKind::Atomic)
    if (const auto* rival = rivalIn(cell.atomics); rival != cell.atomics.end())
      return Conflict{*rival, AccessKind::Atomic};
  if (visit.kind == AccessKind::Write) return std::nullopt;

  Witnesses& kept = visit.kind == AccessKind::Read ? cell.reads : cell.atomics;
  if (!isRival(kept[0]))
    kept[0] = visit.access;
  else if (!isRival(kept[1]) || kept[0].thread / kWarpSize == kept[1].thread / kWarpSize)
    kept[1] = visit.access;
  return std::nullopt;
}

std::optional<Conflict> History::visit(const Timeline& timeline, const Visit& visit, std::uint64_t offset,
                                       std::uint64_t bytes, std::uint64_t objectBytes) {
  if (pages_.size() * kPageBytes < objectBytes) pages_.resize(objectBytes / kPageBytes + 1);
  const bool wholeWords = (offset | bytes) % 4 == 0;
  for (std::uint64_t at = offset; at < offset + bytes;) {
    Page& page = pageFor(at, wholeWords);
    if (auto conflict = visitCell(timeline, visit, page.cells[at % kPageBytes >> page.shift])) return conflict;
    at += 1U << page.shift;
  }
  return std::nullopt;
}

bool History::isWritten(const Timeline& timeline, std::uint64_t offset, std::uint64_t bytes) const {
  for (std::uint64_t at = offset; at < offset + bytes; ++at) {
    const Page& page = pages_[at / kPageBytes];
    if (timeline.inThisBlock(page.cells[at % kPageBytes >> page.shift].write)) return true;
  }
  return false;
}

}  // namespace adgen::executor
