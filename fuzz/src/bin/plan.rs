//! Every signature has a plan or an error, and no move of a plan strays or collides with another.
#![no_main]

use sigcall::Type;
use sigcall::abi::{How, Location, Move, Plan, Register, Shape};

fn check_within(step: &Move, ty: &Type) {
    let room = match step.location {
        Location::Register(Register::Int(_)) => 8,
        Location::Register(_) => 16,
        Location::Stack(_) => u32::MAX,
    };
    assert!(step.size <= room || matches!(step.how, How::Indirect { .. }), "{step:?} overfills its register");
    assert!(step.offset as usize + step.size as usize <= ty.size(), "{step:?} reaches past its value");
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    sigcall_fuzz::with_prelude(input, |scope| {
        let Ok(shape) = scope.parse_signature(&String::from_utf8_lossy(input)).and_then(|it| Shape::new(&it)) else {
            return;
        };
        let Ok(plan) = Plan::new(&shape) else { return };
        assert!(plan.stack_size % 16 == 0 && plan.stack_align >= 16 && plan.stack_align.is_power_of_two());
        let (mut registers, mut stack) = (Vec::new(), Vec::new());
        for step in &plan.result {
            check_within(step, shape.result());
            registers.extend(matches!(step.how, How::Indirect { .. }).then_some(step.location));
        }
        for step in &plan.arguments {
            let ty = &shape.arguments()[usize::from(step.argument)].ty;
            check_within(step, ty);
            if let How::Indirect { copy } = step.how {
                stack.push(copy..copy + ty.size() as u32);
            }
            match step.location {
                Location::Stack(at) => stack.push(at..at + if step.how == How::Bytes { step.size } else { 8 }),
                register => {
                    assert!(!registers.contains(&register), "{register:?} is used twice");
                    registers.push(register);
                }
            }
        }
        stack.retain(|bytes| !bytes.is_empty());
        stack.sort_by_key(|bytes| bytes.start);
        assert!(stack.windows(2).all(|pair| pair[0].end <= pair[1].start), "stack slots overlap: {stack:?}");
        assert!(stack.last().is_none_or(|bytes| bytes.end <= plan.stack_size), "a slot lies past the stack's size");
        (0..shape.arguments().len()).for_each(|index| _ = plan.argument_route(index).to_string());
        _ = plan.result_route().to_string();
    });
});
