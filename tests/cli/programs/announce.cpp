// Plays the layer's part in a session: announces that it loaded and, given an argument, that it failed.
#include <unistd.h>

#include <cstdlib>

#include "config/session.h"

int main(int argc, char** /*argv*/) {
  using clsan::config::Milestone;
  ::closefrom(3);
  clsan::config::announce(Milestone::layer_loaded);
  ::clearenv();
  if (argc > 1) clsan::config::announce(Milestone::failed);
}
