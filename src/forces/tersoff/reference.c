#include "forces/tersoff/reference.h"

#include "base/vector.h"

typedef struct {
    double value, slope;
} value_derivative;

static value_derivative f_C(const md_tersoff_entry *p, double r) {
    if (r <= p->R - p->D)
        return (value_derivative){1, 0};
    if (r >= p->R + p->D)
        return (value_derivative){0, 0};
    double phase = M_PI_2 * (r - p->R) / p->D;
    return (value_derivative){0.5 - 0.5 * sin(phase), -M_PI_4 / p->D * cos(phase)};
}

static value_derivative f_R(const md_tersoff_entry *p, double r) {
    double value = p->A * exp(-p->lambda1 * r);
    return (value_derivative){value, -p->lambda1 * value};
}

static value_derivative f_A(const md_tersoff_entry *p, double r) {
    double value = -p->B * exp(-p->lambda2 * r);
    return (value_derivative){value, -p->lambda2 * value};
}

static value_derivative g(const md_tersoff_entry *p, double cos_theta) {
    double c2 = p->c * p->c, d2 = p->d * p->d;
    double denominator = d2 + (cos_theta - p->h) * (cos_theta - p->h);
    return (value_derivative){p->gamma * (1 + c2 / d2 - c2 / denominator),
                              p->gamma * 2 * c2 * (cos_theta - p->h) / (denominator * denominator)};
}

/* exp[(lambda3 x)^m], which LAMMPS caps at 1e30. */
static value_derivative length_factor(const md_tersoff_entry *p, double x) {
    if (p->lambda3 == 0)
        return (value_derivative){1, 0};
    double value = fmin(exp(pow(p->lambda3 * x, p->m)), 1e30);
    return (value_derivative){value, value * p->m * p->lambda3 * pow(p->lambda3 * x, p->m - 1)};
}

static value_derivative bond_order(const md_tersoff_entry *p, double zeta) {
    if (p->beta * zeta <= 0)
        return (value_derivative){1, 0};
    double x = pow(p->beta * zeta, p->n);
    double b = isinf(x) ? 1 / sqrt(p->beta * zeta) : pow(1 + x, -1 / (2 * p->n));
    return (value_derivative){b, -b / (2 * zeta * (1 + 1 / x))};
}

static double cos_theta(const md_reference_bond *j, const md_reference_bond *k) {
    return md_dot(j->d, k->d) / (j->r * k->r);
}

static double zeta_term(const md_tersoff_entry *p, const md_reference_bond *j,
                        const md_reference_bond *k) {
    return f_C(p, k->r).value * g(p, cos_theta(j, k)).value * length_factor(p, j->r - k->r).value;
}

/* Adds dU/dzeta times the gradients of that term to both bonds. */
static void add_zeta_gradients(const md_tersoff_entry *p, double dU_dzeta, md_reference_bond *j,
                               md_reference_bond *k) {
    double cosine = cos_theta(j, k);
    value_derivative cut = f_C(p, k->r), angle = g(p, cosine),
                     length = length_factor(p, j->r - k->r);
    double by_rij = cut.value * angle.value * length.slope;
    double by_rik = cut.slope * angle.value * length.value - by_rij;
    double by_cosine = cut.value * angle.slope * length.value;
    for (int c = 0; c < 3; c++) {
        double dcos_dj = k->d[c] / (j->r * k->r) - cosine * j->d[c] / (j->r * j->r);
        double dcos_dk = j->d[c] / (j->r * k->r) - cosine * k->d[c] / (k->r * k->r);
        j->gradient[c] += dU_dzeta * (by_rij * j->d[c] / j->r + by_cosine * dcos_dj);
        k->gradient[c] += dU_dzeta * (by_rik * k->d[c] / k->r + by_cosine * dcos_dk);
    }
}

double md_tersoff_reference_energy(const md_tersoff *potential, int species,
                                   md_reference_bond *bonds, int count) {
    md_reference_bond *end = bonds + count;
    for (md_reference_bond *j = bonds; j < end; j++)
        j->gradient[0] = j->gradient[1] = j->gradient[2] = 0;

    double energy = 0;
    for (md_reference_bond *j = bonds; j < end; j++) {
        const md_tersoff_entry *with = md_tersoff_at(potential, species, j->species, 0);
        const md_tersoff_entry *pair = &with[j->species];
        double zeta = 0;
        for (md_reference_bond *k = bonds; k < end; k++)
            if (k != j)
                zeta += zeta_term(&with[k->species], j, k);

        value_derivative cut = f_C(pair, j->r), repulsion = f_R(pair, j->r),
                         attraction = f_A(pair, j->r);
        value_derivative b = bond_order(pair, zeta);
        double V = repulsion.value + b.value * attraction.value;
        double dV_dr = repulsion.slope + b.value * attraction.slope;
        energy += 0.5 * cut.value * V;
        for (int c = 0; c < 3; c++)
            j->gradient[c] += 0.5 * (cut.slope * V + cut.value * dV_dr) * j->d[c] / j->r;

        double dU_dzeta = 0.5 * cut.value * attraction.value * b.slope;
        for (md_reference_bond *k = bonds; k < end; k++)
            if (k != j)
                add_zeta_gradients(&with[k->species], dU_dzeta, j, k);
    }
    return energy;
}

/* dU/dr along one bond of an atom whose three bonds to another species have length r. */
static double bond_tension(const md_tersoff *potential, int species, int other, double r) {
    md_reference_bond bonds[3];
    for (int j = 0; j < 3; j++) {
        double angle = 2 * M_PI * j / 3;
        bonds[j] =
            (md_reference_bond){.species = other, .d = {r * cos(angle), r * sin(angle), 0}, .r = r};
    }
    md_tersoff_reference_energy(potential, species, bonds, 3);
    return bonds[0].gradient[0];
}

static double honeycomb_tension(const md_tersoff *potential, double r) {
    int last = potential->elements.count - 1;
    return bond_tension(potential, 0, last, r) + bond_tension(potential, last, 0, r);
}

double md_tersoff_honeycomb_bond(const md_tersoff *potential) {
    int last = potential->elements.count - 1;
    const md_tersoff_entry *p = md_tersoff_at(potential, 0, last, last);
    double low = MD_MIN_DISTANCE, high = p->R - p->D;
    if (!(honeycomb_tension(potential, low) < 0 && honeycomb_tension(potential, high) > 0))
        return NAN;
    for (int halving = 0; halving < 60; halving++) {
        double middle = (low + high) / 2;
        if (honeycomb_tension(potential, middle) < 0)
            low = middle;
        else
            high = middle;
    }
    return low;
}
