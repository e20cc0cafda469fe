#include "measure/heat_flow.h"

static void measure_length(md_channel *channel, const md_system *system) {
    const double *x = system->position[channel->axis];
    double high = channel->low = x[0];
    for (int i = 0; i < system->count; i++) {
        channel->low = fmin(channel->low, x[i]);
        high = fmax(high, x[i]);
    }
    for (int k = 0; k < 3; k++)
        if (system->cell.periodic[k])
            channel->length = fmax(channel->length, fabs(system->cell.vector[k][channel->axis]));
    channel->periodic = channel->length > (high - channel->low) / 2;
    if (!channel->periodic)
        channel->length = high - channel->low;
}

md_channel md_channel_find(const md_scene *scene, const md_protocol *protocol) {
    const md_system *system = scene->system;
    double centre[MD_ROLES][3] = {{0}};
    int members[MD_ROLES] = {0};
    for (int i = 0; i < system->count; i++) {
        int role = scene->roles[i];
        members[role]++;
        for (int c = 0; c < 3; c++)
            centre[role][c] += (system->position[c][i] - centre[role][c]) / members[role];
    }
    md_channel channel = {.source =
                              protocol->bath[1].temperature[0] > protocol->bath[0].temperature[0]};
    channel.sink = !channel.source;
    const double *from = centre[channel.source], *to = centre[channel.sink];
    for (int c = 1; c < 3; c++)
        if (fabs(to[c] - from[c]) > fabs(to[channel.axis] - from[channel.axis]))
            channel.axis = c;
    channel.sign = copysign(1, to[channel.axis] - from[channel.axis]);
    channel.middle = (to[channel.axis] + from[channel.axis]) / 2;
    measure_length(&channel, system);
    channel.free_length = channel.length * members[MD_ROLE_FREE] / system->count;

    /* A wall or a vacuum closes the way round. */
    bool ring = channel.periodic && scene->span->inside[channel.axis];
    channel.paths = ring && members[MD_ROLE_HELD] == 0 ? 2 : 1;
    return channel;
}
