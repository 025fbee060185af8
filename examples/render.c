/* render FILE [WIDTH] traces rays through a ring of mirror balls, and writes a PPM picture.
 *
 * A row of sky is quick and one of mirrors is slow, which the loop evens out. The exposure comes
 * from a fold, so the file has the same bytes on any number of workers. */
#include <errno.h>
#include <math.h>
#include <noh/noh.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  BALLS = 8,
  BOUNCES = 6,
  SAMPLES = 3 /* each way */,
  DEFAULT_WIDTH = 1280,
  MAX_WIDTH = 16384
};

typedef struct vec {
  double x, y, z; /* or red, green and blue */
} vec;

static vec add(vec a, vec b) { return (vec){a.x + b.x, a.y + b.y, a.z + b.z}; }
static vec scale(vec a, double k) { return (vec){a.x * k, a.y * k, a.z * k}; }
static vec tint(vec a, vec b) { return (vec){a.x * b.x, a.y * b.y, a.z * b.z}; }
static double dot(vec a, vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static vec unit(vec a) { return scale(a, 1 / sqrt(dot(a, a))); }

typedef struct ball {
  vec centre;
  double radius;
  vec colour;
} ball;

static const ball balls[BALLS] = {
    {{0, 1.3, 0}, 1.3, {0.9, 0.9, 0.9}},        {{-2.7, 0.6, -0.6}, 0.6, {0.9, 0.15, 0.1}},
    {{-1.3, 0.5, -2.3}, 0.5, {0.95, 0.6, 0.1}}, {{1.1, 0.45, -2.5}, 0.45, {0.15, 0.7, 0.25}},
    {{2.6, 0.7, -0.7}, 0.7, {0.1, 0.35, 0.9}},  {{3.1, 0.8, 2.2}, 0.8, {0.6, 0.2, 0.8}},
    {{0, 0.6, 3.4}, 0.6, {0.9, 0.9, 0.2}},      {{-3.2, 0.9, 2.4}, 0.9, {0.1, 0.7, 0.75}},
};

static const vec sun = {-0.6, 0.64, -0.48};

/* The nearest ball that the ray meets before *distance, which it lowers; or NULL. */
static const ball *nearest_ball(vec from, vec way, double *distance) {
  const ball *nearest = NULL;
  for (const ball *each = balls; each < balls + BALLS; each++) {
    vec gap = add(each->centre, scale(from, -1));
    double along = dot(gap, way);
    double inside = along * along - dot(gap, gap) + each->radius * each->radius;
    double entry = inside > 0 ? along - sqrt(inside) : 0;
    if (entry > 1e-6 && entry < *distance) {
      *distance = entry;
      nearest = each;
    }
  }
  return nearest;
}

static vec sky(vec way) {
  double haze = exp(-6 * fabs(way.y));
  double glare = 30 * pow(fmax(0, dot(way, sun)), 300);
  return (vec){0.15 + 0.75 * haze + glare, 0.3 + 0.5 * haze + glare, 0.7 + glare};
}

static vec tile(vec at) {
  return fmod(floor(at.x) + floor(at.z), 2) == 0 ? (vec){0.8, 0.75, 0.7} : (vec){0.1, 0.1, 0.12};
}

static vec trace(vec from, vec way, int bounces) {
  double distance = way.y < 0 ? -from.y / way.y : HUGE_VAL;
  const ball *hit = nearest_ball(from, way, &distance);
  if (distance > 1000)
    return sky(way);
  vec at = add(from, scale(way, distance));
  vec normal = hit ? unit(add(at, scale(hit->centre, -1))) : (vec){0, 1, 0};
  vec colour = hit ? hit->colour : tile(at);
  bool shaded = nearest_ball(at, sun, &(double){HUGE_VAL}) != NULL;
  double shine = hit ? 0.75 : 0.2;
  vec light = scale(colour, (1 - shine) * (0.15 + (shaded ? 0 : fmax(0, dot(normal, sun)))));
  if (bounces > 0) {
    vec mirrored = trace(at, add(way, scale(normal, -2 * dot(way, normal))), bounces - 1);
    light = add(light, scale(hit ? tint(mirrored, colour) : mirrored, shine));
  }
  double clear = exp(-distance * distance / 2000);
  return add(scale(light, clear), scale(sky((vec){0, 0, 1}), 1 - clear));
}

static vec pixel(double x, double y, double width, double height) {
  vec total = {0};
  for (int row = 0; row < SAMPLES; row++) {
    for (int column = 0; column < SAMPLES; column++) {
      double right = (x + (column + 0.5) / SAMPLES - width / 2) / width;
      double up = (height / 2 - y - (row + 0.5) / SAMPLES) / width;
      total = add(total, trace((vec){0, 2.4, -9}, unit((vec){right, up - 0.16, 1}), BOUNCES));
    }
  }
  return scale(total, 1.0 / (SAMPLES * SAMPLES));
}

NOH_PAR_RANGE(trace_rows, lo, hi, (vec *, light), (size_t, width), (size_t, height)) {
  for (size_t y = lo; y < hi; y++)
    for (size_t x = 0; x < width; x++)
      light[y * width + x] = pixel((double)x, (double)y, (double)width, (double)height);
}

NOH_PAR_FOLD(double, brightness, 0.0, NOH_ADD, i, (const vec *, light)) {
  return dot(light[i], (vec){0.21, 0.72, 0.07});
}

static uint8_t to_byte(double light) { return (uint8_t)(255.99 * pow(1 - exp(-light), 1 / 2.2)); }

NOH_PAR_EACH(expose, i, (const vec *, light), (double, gain), (uint8_t *, bytes)) {
  bytes[3 * i] = to_byte(gain * light[i].x);
  bytes[3 * i + 1] = to_byte(gain * light[i].y);
  bytes[3 * i + 2] = to_byte(gain * light[i].z);
}

static bool render(FILE *file, size_t width, size_t height) {
  size_t count = width * height;
  vec *light = malloc(count * sizeof *light);
  uint8_t *bytes = malloc(count * 3);
  bool written = false;
  if (light && bytes) {
    trace_rows(0, height, 1, light, width, height);
    expose(0, count, light, 0.55 * (double)count / brightness(0, count, light), bytes);
    written = fprintf(file, "P6\n%zu %zu\n255\n", width, height) > 0 &&
              fwrite(bytes, 3, count, file) == count;
  }
  free(light);
  free(bytes);
  return written;
}

NOH_MAIN(argc, argv) {
  char *rest = "";
  long width = argc == 3 ? strtol(argv[2], &rest, 10) : DEFAULT_WIDTH;
  if (argc < 2 || argc > 3 || *argv[1] == '-' || *rest || width < 2 || width > MAX_WIDTH) {
    (void)fprintf(stderr, "usage: render FILE.ppm [WIDTH], with a width from 2 to %d\n", MAX_WIDTH);
    return 2;
  }
  FILE *file = fopen(argv[1], "wb");
  bool written = file && render(file, (size_t)width, (size_t)width * 9 / 16);
  if ((file && fclose(file) != 0) || !written) {
    (void)fprintf(stderr, "render: %s: %s\n", argv[1], strerror(errno));
    return 1;
  }
}
