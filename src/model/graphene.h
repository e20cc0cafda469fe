#ifndef MD_MODEL_GRAPHENE_H
#define MD_MODEL_GRAPHENE_H

#include "model/system.h"

/* A flat periodic sheet in the plane z = 0, of rectangular four-atom cells, zigzag along x. */
md_status md_graphene_build(md_system *system, const int64_t cells[2], double bond,
                            md_error *error);

#endif
