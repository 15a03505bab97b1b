//! Arrays with three axes: a matrix for each run, or a matrix for each time.

use super::array::{Array, Axis, Place};
use crate::error::LogFault;
use crate::limits;

/// The axis along which a language stacks matrices.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stacking {
    /// NumPy's first.
    First,
    /// MATLAB's last.
    Last,
    /// The last, where it is known to be the time, as in a Simulink signal.
    Samples,
}

impl Stacking {
    /// The axes of a stack, from the stacking one to the one that its language counts fastest.
    ///
    /// An axis of length 1 keeps its place, since that tells 3 runs of 1 state from 1 run of 3.
    pub fn arrange(self, axes: &[Axis]) -> Option<[Axis; 3]> {
        let mut axes = axes.to_vec();
        if self != Self::First {
            axes.reverse();
        }
        while axes.len() > 3 {
            axes.remove(axes.iter().position(|&(length, _)| length == 1)?);
        }
        let is_stack = |[pages, down, across]: &[Axis; 3]| pages.0 > 1 && down.0 * across.0 > 1;
        axes.try_into().ok().filter(is_stack)
    }
}

/// Matrices of one shape, whose meaning only the file's time vectors can settle.
pub(super) struct Stack {
    pub place: Place,
    pub stacking: Stacking,
    pub is_time: bool,
    /// In the order of [`Stacking::arrange`], and so are the values.
    pub shape: [usize; 3],
    pub values: Vec<f64>,
}

impl Stack {
    /// Adds its arrays, given the lengths of the file's time vectors.
    pub fn unstack(self, clocks: &[usize], arrays: &mut Vec<Array>) -> Result<(), LogFault> {
        let Self { place, stacking, is_time, shape: [pages, slow, fast], values } = self;
        let is_by_time =
            match [pages, slow, fast].map(|length| length > 1 && clocks.contains(&length)) {
                _ if stacking == Stacking::Samples => true,
                [false, false, false] => slow.min(fast) == 1 && pages > slow.max(fast),
                fits => fits == [true, false, false],
            };
        let column = |start: usize, (length, stride): Axis| {
            (0..length).map(|row| values[start + row * stride]).collect()
        };
        let size = slow * fast;
        if is_by_time {
            limits::COLUMNS.check(size)?;
            let columns = (0..size).map(|at| column(at, (pages, size))).collect();
            arrays.push(Array { place, columns, is_time });
            return Ok(());
        }
        limits::ARRAYS.check(arrays.len() + pages)?;
        // Of equal sides, time runs down the rows.
        let (down, across) = match slow > fast || slow == fast && stacking == Stacking::First {
            true => ((slow, fast), (fast, 1)),
            false => ((fast, 1), (slow, fast)),
        };
        for page in 0..pages {
            let columns =
                (0..across.0).map(|at| column(page * size + at * across.1, down)).collect();
            arrays.push(Array { place: place.item(page, pages), columns, is_time });
        }
        Ok(())
    }
}
