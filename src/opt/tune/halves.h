// Gives a 32-bit stand-in to each 64-bit register whose every value fits. Any statement can still use the original,
// which is filled just before it and read back after it; the assembler drops the copies that nothing needs.
#ifndef CUWIDTH_OPT_TUNE_HALVES_H
#define CUWIDTH_OPT_TUNE_HALVES_H

#include "opt/tune/ranges.h"

typedef struct {
    PtxOperand stand_in; // nameless if it has none
    bool is_signed;
    uint32_t writes; // by statements that can run
    bool is_whole;   // its only write has set the original too
} Half;

typedef struct {
    Editor *editor;
    const Ranges *ranges;
    Half *all; // for each register
} Halves;

Halves halves_create(Editor *editor, const Ranges *ranges);
// NULL unless the operand is a register with a stand-in.
Half *half_of(const Halves *halves, const PtxOperand *operand);

// These speak of the editor's current statement, an integer one, and its operand of that index. A source that is known
// becomes a constant.
PtxOperand halves_low(Halves *halves, uint32_t index);
PtxOperand halves_whole(Halves *halves, uint32_t index);
// Gives the statement the result that these 32 bits stand for.
void halves_set_low(Halves *halves, PtxOperand low);
// To be called once the original of its result is set.
void halves_read_back(Halves *halves, const PtxOperand *result);
// Copies the current statement, whatever it is, and returns where it now stands.
uint32_t halves_keep(Halves *halves);

#endif
