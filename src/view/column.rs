//! One scalar out of every element, wherever the arrays are on its path.
#![allow(unsafe_code)]

use std::fmt;

use smallvec::SmallVec;

use super::FieldType;
use super::access::{Access, Mode, for_mode};
use super::path::{Path, Step};
use super::place::{Axis, Place};
use crate::error::{Result, error};

/// Where a column's scalars lie. Each is within the place that the column was resolved from.
#[derive(Clone)]
pub(super) struct Strides<T> {
    first: Access<T>,
    axes: SmallVec<[Axis; 2]>,
    length: usize,
}

impl<T: FieldType> Strides<T> {
    pub fn new(whole: Place<'_>, path: &impl Path) -> Result<Self> {
        Self::resolve(whole, path).map_err(|error| path.locate(error))
    }

    fn resolve(mut place: Place<'_>, path: &impl Path) -> Result<Self> {
        let mut axes = SmallVec::new();
        for step in path.steps() {
            place = match (step?, place.elements()) {
                (Step::Each, Some((first, axis))) => {
                    axes.push(axis);
                    first
                }
                (name @ Step::Name(_), _) => place.innermost(|axis| axes.push(axis)).step(name)?,
                (step, _) => place.step(step)?,
            };
        }
        let first = Access::new(place.innermost(|axis| axes.push(axis)))?;
        Ok(Self { first, length: count(&axes), axes })
    }

    /// How far the scalar at `index` is from the first.
    #[inline]
    fn distance(&self, mut index: usize) -> Option<usize> {
        if index >= self.length {
            return None;
        }
        let Some((outermost, inner)) = self.axes.split_first() else { return Some(0) };
        let mut distance = 0;
        for axis in inner.iter().rev() {
            distance += index % axis.length * axis.stride;
            index /= axis.length;
        }
        Some(distance + index * outermost.stride)
    }

    /// Calls `visit` with the access, the index and the distance of each scalar, in a loop for each mode.
    #[inline(always)]
    fn for_each(&self, visit: impl Fn(&Access<T>, usize, usize) + Copy) {
        let (first, axes) = (self.first, &self.axes[..]);
        if self.length > 0 {
            for_mode!(first.mode(), |MODE| walk(axes, 0, 0, move |index, at| visit(&first.in_mode(MODE), index, at)));
        }
    }

    fn expect_length(&self, given: usize) -> Result<()> {
        if given == self.length {
            return Ok(());
        }
        Err(error!(Bounds, "the column has {} values, but the slice has {given}", self.length))
    }
}

/// How many scalars `axes` reach. It can only overflow on the way to an axis of no elements.
pub(super) fn count(axes: &[Axis]) -> usize {
    axes.iter().fold(1, |count, axis| count.saturating_mul(axis.length))
}

/// Calls `visit` with the row-major index and the offset of each scalar, counting on from `row` and `start`.
fn walk(axes: &[Axis], row: usize, start: usize, visit: impl Fn(usize, usize) + Copy) {
    let run = |Axis { length, stride }, row: usize, start: usize| {
        for index in 0..length {
            visit(row * length + index, start + index * stride);
        }
    };
    match *axes {
        [] => visit(row, start),
        [only] => run(only, row, start),
        [outer, inner] => {
            (0..outer.length).for_each(|index| run(inner, row * outer.length + index, start + index * outer.stride));
        }
        [outer, ref rest @ ..] => {
            for index in 0..outer.length {
                walk(rest, row * outer.length + index, start + index * outer.stride, visit);
            }
        }
    }
}

/// One scalar out of every element of an array, read in place. See [`View::column`](super::View::column).
///
/// Across several arrays, the values count in row-major order.
#[derive(Clone)]
pub struct Column<'a, T> {
    pub(super) strides: Strides<T>,
    pub(super) bytes: &'a [u8],
}

impl<T: FieldType> Column<'_, T> {
    /// How many values it has.
    #[inline]
    pub fn len(&self) -> usize {
        self.strides.length
    }

    /// Whether it has none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The length of each array that it crosses, the outermost first.
    pub fn shape(&self) -> Vec<usize> {
        self.strides.axes.iter().map(|axis| axis.length).collect()
    }

    /// The value at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Option<T> {
        // SAFETY: every scalar of the column lies within `bytes`.
        self.strides
            .distance(index)
            .map(|distance| unsafe { self.strides.first.load(self.bytes.as_ptr().add(distance)) })
    }

    /// Its values, in order.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator {
        (0..self.len()).map(|index| self.get(index).expect("the index is below the length"))
    }

    /// Copies its values to `values`, which must be just as long.
    pub fn gather(&self, values: &mut [T]) -> Result<()> {
        self.strides.expect_length(values.len())?;
        // SAFETY: `values` has the room.
        unsafe { self.gather_to(values.as_mut_ptr()) };
        Ok(())
    }

    /// A copy of its values.
    pub fn to_vec(&self) -> Vec<T> {
        let mut values = Vec::with_capacity(self.len());
        // SAFETY: the vector has the room, and all of it is written.
        unsafe {
            self.gather_to(values.as_mut_ptr());
            values.set_len(self.len());
        }
        values
    }

    /// `values` must have room for all.
    unsafe fn gather_to(&self, values: *mut T) {
        let base = self.bytes.as_ptr();
        // SAFETY: every scalar of the column lies within `bytes`, and every index is below the length.
        self.strides.for_each(move |access, index, at| unsafe { values.add(index).write(access.load(base.add(at))) });
    }
}

/// A [`Column`] that can be written. A write that fails changes nothing.
pub struct ColumnMut<'a, T> {
    pub(super) strides: Strides<T>,
    pub(super) bytes: &'a mut [u8],
}

impl<T: FieldType> ColumnMut<'_, T> {
    /// The same column, for reading.
    pub fn as_column(&self) -> Column<'_, T> {
        Column { strides: self.strides.clone(), bytes: self.bytes }
    }

    /// Stores `value` at `index`.
    #[inline]
    pub fn set(&mut self, index: usize, value: T) -> Result<()> {
        let Strides { first, length, .. } = &self.strides;
        let distance = self.strides.distance(index);
        let distance = distance.ok_or_else(|| error!(Bounds, "index {index} is past the end of {length} values"))?;
        // SAFETY: every scalar of the column lies within `bytes`.
        unsafe { first.write(self.bytes.as_mut_ptr().add(distance), value) }.map_err(|error| error.in_element(index))
    }

    /// Stores `values`, which must be just as many.
    pub fn scatter(&mut self, values: &[T]) -> Result<()> {
        self.strides.expect_length(values.len())?;
        if self.strides.first.mode().is_bits() {
            for (index, value) in values.iter().enumerate() {
                self.strides.first.check(*value).map_err(|error| error.in_element(index))?;
            }
        }
        // SAFETY: `store_each` asks only for indexes below the length, which is that of `values`.
        self.store_each(move |index| unsafe { *values.get_unchecked(index) });
        Ok(())
    }

    /// Stores `value` everywhere.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.strides.first.check(value)?;
        self.store_each(move |_| value);
        Ok(())
    }

    #[inline(always)]
    fn store_each(&mut self, value: impl Fn(usize) -> T + Copy) {
        let base = self.bytes.as_mut_ptr();
        // SAFETY: every scalar of the column lies within `bytes`.
        self.strides.for_each(move |access, index, at| unsafe { access.store(base.add(at), value(index)) });
    }
}

impl<T: FieldType + fmt::Debug> fmt::Debug for Column<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<T: FieldType + fmt::Debug> fmt::Debug for ColumnMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_column().fmt(f)
    }
}
