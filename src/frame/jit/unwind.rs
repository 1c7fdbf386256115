//! Tells the unwinder how to step through generated frames, so that backtraces pass them.
//!
//! Every stub that makes a call has first pushed the return address and the frame pointer and
//! pointed the frame pointer at them. So one DWARF rule holds at every call in a chunk.

use super::machine::{DWARF_FRAME_POINTER, DWARF_RETURN_ADDRESS};

unsafe extern "C" {
    fn __register_frame(entry: *const u8);
    fn __deregister_frame(entry: *const u8);
}

const DW_CFA_DEF_CFA: u8 = 0x0c;
const DW_CFA_OFFSET: u8 = 0x80;

/// An `.eh_frame` section of one CIE and one FDE.
#[repr(C)]
struct Section {
    cie_length: u32,
    cie_id: u32,
    cie_body: [u8; 16],
    fde_length: u32,
    distance_to_cie: u32,
    start: usize,
    size: usize,
    terminator: u32,
}

const FDE: usize = std::mem::offset_of!(Section, fde_length);

/// The unwinder's knowledge of one chunk, which ends on drop.
pub struct Registration(Box<Section>);

impl Registration {
    pub fn new(start: *const u8, size: usize) -> Self {
        #[rustfmt::skip]
        let cie_body = [
            1, 0, // version 1, no augmentation: addresses are absolute
            1, 0x78, DWARF_RETURN_ADDRESS, // code and data alignment factors 1 and -8
            DW_CFA_DEF_CFA, DWARF_FRAME_POINTER, 16,
            DW_CFA_OFFSET | DWARF_RETURN_ADDRESS, 1,
            DW_CFA_OFFSET | DWARF_FRAME_POINTER, 2,
            0, 0, 0, 0,
        ];
        let (cie_length, fde_length, distance_to_cie) = (20, 20, FDE as u32 + 4);
        let section = Section {
            cie_length,
            cie_id: 0,
            cie_body,
            fde_length,
            distance_to_cie,
            start: start.addr(),
            size,
            terminator: 0,
        };
        let registration = Self(Box::new(section));
        // SAFETY: the section is well formed, and stays where it is until it is deregistered.
        unsafe { __register_frame(registration.entry()) };
        registration
    }

    /// libgcc reads on from here to the terminator, and LLVM's unwinder takes just this FDE.
    fn entry(&self) -> *const u8 {
        (&raw const *self.0).cast::<u8>().wrapping_add(FDE)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: `new` registered this entry.
        unsafe { __deregister_frame(self.entry()) };
    }
}
