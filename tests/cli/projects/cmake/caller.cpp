#include "beside.grad.h"
#include "within.grad.h"

int main() {
  return bend_grad({0, 1}, nullptr, nullptr, nullptr, nullptr) + twice_grad({0, 1}, nullptr, nullptr, nullptr, nullptr);
}
