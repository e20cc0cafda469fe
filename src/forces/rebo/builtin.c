/* The constants of the three published sets, with the digits that LAMMPS uses. */
#include "forces/rebo/builtin.h"

#include <stddef.h>
#include <string.h>

/* One member of md_rebo_pair, for C-C, C-H and H-H. */
typedef struct {
    size_t offset, size;
    double value[MD_REBO_PAIRS];
} row;

#define IN(member) offsetof(md_rebo_pair, member), sizeof(double)

// clang-format off
static const row COMMON[] = {
    {IN(rcmin),    {1.7,                1.3,                1.1}},
    {IN(rcmax),    {2.0,                1.8,                1.7}},
    {IN(rcmaxp),   {2.0,                1.6,                1.7}},
    {IN(rho),      {0.0,                1.09,               0.7415887}},
    {0},
};

static const row BRENNER_2002[] = {
    {IN(Q),        {0.3134602960833,    0.340775728,        0.370471487045}},
    {IN(alpha),    {4.7465390606595,    4.10254983,         3.536298648}},
    {IN(A),        {10953.544162170,    149.94098723,       32.817355747}},
    {IN(B[0]),     {12388.79197798,     32.3551866587,      29.632593}},
    {IN(B[1]),     {17.56740646509,     0.0,                0.0}},
    {IN(B[2]),     {30.71493208065,     0.0,                0.0}},
    {IN(beta[0]),  {4.7204523127,       1.434458059249837,  1.71589217}},
    {IN(beta[1]),  {1.4332132499,       0.0,                1.0}},
    {IN(beta[2]),  {1.3826912506,       0.0,                1.0}},
    {0},
};

static const row STUART_2000[] = {
    {IN(Q),        {0.3134602960832605, 0.3407757282257080, 0.370}},
    {IN(alpha),    {4.746539060659529,  4.102549828548784,  3.536}},
    {IN(A),        {10953.54416216992,  149.940987228812,   31.6731}},
    {IN(B[0]),     {12388.79197798375,  32.35518665873256,  28.2297}},
    {IN(B[1]),     {17.56740646508968,  0.0,                0.0}},
    {IN(B[2]),     {30.71493208065162,  0.0,                0.0}},
    {IN(beta[0]),  {4.720452312717397,  1.434458059249837,  1.708}},
    {IN(beta[1]),  {1.433213249951261,  0.0,                1.0}},
    {IN(beta[2]),  {1.382691250599169,  0.0,                1.0}},
    {IN(rLJmin),   {3.4,                3.025,              2.65}},
    {IN(rLJmax),   {3.816370964,        3.395447696,        2.974524428}},
    {IN(bmin),     {0.77,               0.75,               0.32}},
    {IN(bmax),     {0.81,               0.9,                0.42}},
    {IN(epsilon),  {0.002843732471143,  0.002064935027177,  0.001499422575693}},
    {IN(sigma),    {3.4,                3.025,              2.65}},
    {IN(epsT),     {0.3078851086,       0.1786600912,       0.1249753356}},
    {0},
};

/* What AIREBO-M changes in AIREBO's table. */
static const row OCONNOR_2015[] = {
    {IN(rLJmin),   {3.30759,            2.94296,            2.57806}},
    {IN(rLJmax),   {3.6891063,          3.395447696,        2.97452}},
    {IN(epsM),     {0.0028437,          0.0020649,          0.0014994}},
    {IN(alphaM),   {1.8168084,          1.53168632129,      1.74844310191}},
    {IN(reqM),     {3.6891063,          3.3955,             2.9745}},
    {0},
};
// clang-format on

static const md_rebo_angular G_C1 = {
    4,
    {-1, -0.6666666667, -0.5, -0.3333333333, 1},
    {{0.281695, 1.062743, 2.1363075, 2.5334145, 1.5544035, 0.3862485},
     {0.282739, 1.071877, 2.1681365, 2.588571, 1.60191, 0.402516},
     {0.690025, 5.46016, 23.0108, 54.90864, 68.6124, 34.705152},
     {0.2718560918, 0.4892740137, -0.4328177539, -0.5616817383, 1.2708702246, -0.0375008379}}};

/* gC2 differs from gC1 only in its last piece. */
static const double G_C2_LAST[MD_REBO_QUINTIC] = {0.3754514434, 1.4072691309, 2.2551320117,
                                                  2.0288747461, 1.4269207324, 0.5063519355};

static const md_rebo_angular G_H = {
    3,
    {-1, -0.8333333333, -0.5, 1},
    {{270.4568000026, 1549.6358000143, 3781.7719000316, 4582.1544000348, 2721.4308000191,
      630.6336000042},
     {16.953440625, -21.0823875, -102.4683, -210.6432299999, -229.8471299999, -94.99464},
     {19.0650249321, 2.017756284, -2.5664219198, 3.2913322346, -2.6535615062, 0.8376699753}}};

static void set_rows(md_rebo *rebo, const row *rows) {
    for (const row *r = rows; r->size; r++)
        for (int p = 0; p < MD_REBO_PAIRS; p++)
            memcpy((char *)&rebo->pair[p] + r->offset, &r->value[p], r->size);
}

void md_rebo_set_published(md_rebo *rebo) {
    set_rows(rebo, COMMON);
    set_rows(rebo, rebo->variant == MD_REBO2 ? BRENNER_2002 : STUART_2000);
    if (rebo->variant == MD_AIREBO_M)
        set_rows(rebo, OCONNOR_2015);
    rebo->Nmin = 2.0;
    rebo->Nmax = 3.0;
    rebo->NCmin = 3.2;
    rebo->NCmax = 3.7;
    rebo->gC1 = rebo->gC2 = G_C1;
    memcpy(rebo->gC2.a[G_C1.pieces - 1], G_C2_LAST, sizeof G_C2_LAST);
    rebo->gH = G_H;
}
