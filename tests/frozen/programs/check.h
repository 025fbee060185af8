/* Ends the program unless the condition holds. */
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : (printf("line %d is wrong\n", __LINE__), exit(1)))
#define CHECK_OK(...) CHECK((__VA_ARGS__) == NOH_OK)
#define CHECK_TEXT(text, wanted) CHECK(strcmp(text, wanted) == 0)

#endif
