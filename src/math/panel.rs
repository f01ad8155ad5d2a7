//! Room for a strip of a product's right side. Rows that are far apart crowd into a few sets of the caches, so they
//! are copied together first.

use std::cell::RefCell;

use super::layout::Layout;
use super::{Lanes, Level, Real, with_vector};

thread_local! {
    static PANEL: RefCell<Panel> = const { RefCell::new(Panel(Vec::new())) };
}

pub struct Panel(Vec<CacheLine>);

/// No register is larger.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "it is reached through pointers")] [u8; 64]);

/// `body` must not wait for other threads: rayon would run other products on this one meanwhile.
pub fn with_panel<R>(registers: usize, body: impl FnOnce(&mut Panel) -> R) -> R {
    PANEL.with_borrow_mut(|panel| {
        panel.0.resize(panel.0.len().max(registers), CacheLine([0; 64]));
        body(panel)
    })
}

impl Panel {
    /// The same product, with no gaps between the rows of its right side, until the panel is used again.
    ///
    /// # Safety
    /// `strip` must be valid, with a shared left side.
    #[inline(never)]
    pub unsafe fn pack<T: Real>(&mut self, level: Level, strip: &Layout<T>) -> Layout<T> {
        let &Layout { right, right_depth, depth, columns, column_len, .. } = strip;
        let row_len = columns * column_len;
        if right_depth == row_len {
            return *strip;
        }
        let panel = self.0[..depth * columns].as_mut_ptr().cast::<T>();
        // A row of constant length takes a few moves, and no call.
        macro_rules! by_columns {
            ($($columns:literal)*) => {
                with_vector!(level, zero: T => match columns {
                    $($columns => for k in 0..depth {
                        let (from, to) = (right.wrapping_add(k * right_depth), panel.wrapping_add(k * row_len));
                        // SAFETY: both rows lie within the strip's depth.
                        unsafe { from.copy_to_nonoverlapping(to, $columns * zero.len()) }
                    },)*
                    _ => unreachable!("no strip is so wide"),
                })
            };
        }
        by_columns!(1 2 3 4 5 6 7 8 9 10 11 12);
        Layout { right: panel, right_depth: row_len, ..*strip }
    }
}
