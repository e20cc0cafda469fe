/* Stacks of a flat lattice: structure.layers, .stacking, .spacing, .twist and .twist_angle. */
#ifndef MD_STRUCTURE_STACK_H
#define MD_STRUCTURE_STACK_H

#include "structure/honeycomb.h"
#include "structure/setup.h"

static inline bool md_stack_is_twisted(const md_stack_settings *stack) {
    return stack->twist[0] != MD_UNSET || !isnan(stack->twist_angle);
}

static inline bool md_stack_is_given(const md_stack_settings *stack) {
    return stack->layers != MD_UNSET || md_stack_is_twisted(stack);
}

static inline int md_stack_layers(const md_stack_settings *stack) {
    return md_stack_is_twisted(stack) ? 2 : stack->layers == MD_UNSET ? 1 : (int)stack->layers;
}

/* Refuses keys of a stack that do not go with each other, or with the lattice and its boundaries.
 */
md_status md_stack_check_keys(const md_structure_settings *keys, const md_config *config,
                              md_error *error);

/* Sets the [m, n] of a twisted bilayer's periodic cell, which has 2 (m^2 + mn + n^2) atoms in each
 * layer. */
void md_stack_twist_cell(const md_stack_settings *stack, int64_t index[2]);

/* The degrees by which the upper layer of a twisted bilayer is turned anticlockwise. */
double md_stack_twist_angle(const md_structure_settings *keys);

/* Builds the lower layer of a periodic twisted bilayer, with a along x and b at 60 degrees to it.
 */
md_status md_stack_build_twisted_layer(md_system *system, const md_honeycomb *lattice,
                                       const md_stack_settings *stack, md_error *error);

/* Puts the other layers above the setup's one layer at z = 0, and numbers them from 0 upwards. */
md_status md_stack_build(md_setup *setup, const md_honeycomb *lattice, md_error *error);

#endif
