// The state of one kernel's instrumentation, and what the files that add to it need from each other.
// In the PTX that they add, `#` stands for the prefix of the added registers:
//     #own       the thread is the witness's
//     #runs      it executes the statement at hand
//     #due       it is the witness's, and is past its earlier arrivals at the probe; #awaited keeps this for the shield
//     #safe      the statement's access would not fault
//     #seen      the address of the Observations, and #state that of the DeviceState
//     #test, #word, #a and #b are temporaries, and so is #due in the shield.
#ifndef CUWIDTH_CONFIRM_INSTRUMENTER_H
#define CUWIDTH_CONFIRM_INSTRUMENTER_H

#include <inttypes.h>
#include <stddef.h>

#include "confirm/instrument.h"
#include "opt/editor.h"

typedef struct {
    const Buffers *buffers;
    const Effect *effect;
    const Playback *playback;
    Instrumentation setup;
    const Variable *anchor; // that the effect's offsets count from, if it is in shared or local memory
    bool syncs_grid, has_failed;
    Error *error;
    // Of the function that is being edited:
    const Function *function;
    Editor editor;
    Registers registers;
    bool holds_probe, holds_long_loop;
} Instrumenter;

// One address of a statement: a copy has two.
typedef struct {
    Space space;
    const Operand *decoded;
    const PtxOperand *base; // NULL for an address that is not in brackets
} AddressOperand;

// statements.c
__attribute__((format(printf, 2, 3))) void emit_ptx(Instrumenter *it, const char *format, ...);
// Sets a field of the Observations to 1.
void emit_report(Instrumenter *it, const char *predicate, size_t field);
// A register's name, or a constant's bits.
const char *operand_text(Instrumenter *it, const PtxOperand *operand);
// Whether the operand is `_`.
bool is_sink(const PtxOperand *operand);
// The position of the statement's first address among its operands, or their count.
uint32_t first_address(const PtxInstruction *statement);
// Sets #runs.
void emit_runs(Instrumenter *it, const PtxInstruction *statement);
// `is_target` chooses between the two of a copy.
AddressOperand address_operand(const Instrumenter *it, const PtxInstruction *statement, const Instruction *access,
                               bool is_target);
// Sets #address.
void emit_address(Instrumenter *it, AddressOperand address);
// Sets #a to the address on the GPU of a byte of a buffer, or with NO_INDEX of shared or local memory.
void emit_place(Instrumenter *it, uint32_t buffer, Wide offset, Space space);
// Sets #test unless the statement is an asynchronous copy that reads nothing, which is how a mask is written for one.
void emit_reads(Instrumenter *it, const PtxInstruction *statement, const Instruction *access);

// probe.c
bool is_probed(const Instrumenter *it, const Instruction *instruction);
// The position in the body before which the probe goes.
uint32_t probe_position(const Instrumenter *it, const Instruction *instruction);
void add_probe(Instrumenter *it, const Instruction *instruction);
void add_trip_count(Instrumenter *it);

// shield.c: adds the statement itself, for the threads that are to run it.
void add_shielded(Instrumenter *it, const PtxInstruction *statement, const Instruction *access);

#endif
