/* Small programs for what a tour leaves out. They use the default runtime, so a process plays one.
 */
#ifndef NOH_TESTS_SOAK_SKETCHES_H
#define NOH_TESTS_SOAK_SKETCHES_H

/* An ask, a parallel loop and a timer. */
void sketch_default(void);

/* The same, and an exchange over TCP. It needs NOH_SEED. */
void sketch_simulated(void);

/* Two nodes of the server at `nats_url`, which call each other. */
void sketch_remote(void);

#endif
