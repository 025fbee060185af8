/* Names and times, as the summary and the diagram both show them. */
#include "trace.h"

size_t unprintable_size(const char *text) {
  const unsigned char *bytes = (const unsigned char *)text;
  if (bytes[0] < ' ' || bytes[0] == 0x7f)
    return 1;
  if (bytes[0] == 0xc2 && bytes[1] < 0xa0)
    return 2;
  return bytes[0] == 0xef && bytes[1] == 0xbf && bytes[2] >= 0xbe ? 3 : 0;
}

const char *time_text(char text[24], double microseconds) {
  static const char *const units[] = {"ns", "us", "ms", "s"};
  double value = microseconds * 1000;
  size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++)
    value /= 1000;
  int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  (void)snprintf(text, 24, "%.*f %s", decimals, value, units[unit]);
  return text;
}
