#define ADGEN_TEXT(...) #__VA_ARGS__
#define ADGEN_EXPECT_MACRO(name, ...)                                             \
  static_assert(__builtin_strcmp(ADGEN_TEXT(name), ADGEN_TEXT(__VA_ARGS__)) == 0, \
                "derived with another value of " #name ": give adgen and the compiler the same -D and -U options")
