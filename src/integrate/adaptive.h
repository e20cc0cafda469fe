/* The adaptive timestep. It is the stage's full timestep, halved as often as the atoms need.
 *
 * An atom with a force F may move in one step by the greater of MD_ADAPTIVE_WORK / F and
 * sqrt(MD_ADAPTIVE_NUCLEAR / F). The second is a small part of the distance between two nuclei that
 * repel each other with that force. No move may be over MD_ADAPTIVE_MOVE, so that a projectile
 * jumps no collision.
 *
 * A force well above the thermal ones may also mean that a bond is in a steep switching region,
 * however slowly its atoms move. So a step is at most (MD_ADAPTIVE_FORCE / F)^2 fs, or else
 * `crossing`.
 *
 * backend/adaptive.c chooses the timestep from these rules. docs/validation.md tests them. */
#ifndef MD_INTEGRATE_ADAPTIVE_H
#define MD_INTEGRATE_ADAPTIVE_H

#include <stdint.h>

#define MD_ADAPTIVE_MOVE 0.05      /* angstrom */
#define MD_ADAPTIVE_WORK 0.25      /* eV */
#define MD_ADAPTIVE_NUCLEAR 0.0016 /* eV angstrom */
#define MD_ADAPTIVE_FORCE 8.0      /* eV/angstrom */

/* A time since the stage began, in full timesteps. Halvings of those add up exactly. */
typedef struct {
    int64_t whole;
    double fraction;
} md_elapsed;

typedef struct {
    double full_timestep; /* in fs, or 0 if the timestep is fixed */
    double ceiling;       /* in fs: what the vibrations of the lightest atom allow */
    double crossing;      /* in fs: a step that resolves the steepest switching region */
    int64_t changed_at;   /* the step from which the present timestep holds */
    md_elapsed elapsed;   /* at that step */
} md_adaptive;

#endif
