//! Between arrays of structs and structs of arrays.

use super::column::count;
use super::path::Steps;
use super::place::{Axis, Place, describe, record_of};
use super::{Buffer, Layout, View, ViewMut, whole};
use crate::error::{Error, Result, error};
use crate::types::{Kind, Length, Member, Record, RecordBuilder, RecordKind, Type};
use crate::value::{Value, in_member};

/// Named types can nest into far more columns than they have text. Those that hold data are bounded by it.
const MOST_EMPTY_COLUMNS: usize = 1 << 16;

impl View<'_> {
    /// A copy with every array moved inside the structs, down to the scalars: `[(id:Ii pos:(x:Nd y:Nd));9]`
    /// becomes `id:[Ii;9] pos:(x:[Nd;9] y:[Nd;9])`. Bitfields become whole integers, and unions stay whole.
    pub fn to_struct_of_arrays(self) -> Result<Buffer> {
        self.rearranged(arrays_inside(self.frame.place(), &mut Vec::new(), &mut 0)?)
    }

    /// A copy with the outermost dimension of every column, which must be of one length, moved outside the
    /// structs. To move inner dimensions too, or into bitfields, use [`ViewMut::copy_columns_from`].
    pub fn to_array_of_structs(self) -> Result<Buffer> {
        let mut length = None;
        let row = one_row(self.frame.place(), &mut length, &mut 0)?;
        self.rearranged(row.array(Length::Fixed(length.unwrap_or(0)))?)
    }

    fn rearranged(self, ty: Type) -> Result<Buffer> {
        let mut buffer = Layout::new(ty)?.buffer()?;
        let ViewMut { frame, bytes } = buffer.view_mut();
        Plan::new(self.frame.place(), frame.place())?.run(self.bytes, bytes)?;
        Ok(buffer)
    }
}

impl ViewMut<'_> {
    /// Copies each column of `source` to the column of the same path here, wherever the arrays stand on
    /// that path. Both must have the same members, matched by name or else by position, and the same
    /// lengths in the same order. Scalars of different types are converted, and must fit.
    pub fn copy_columns_from(&mut self, source: View<'_>) -> Result<()> {
        let plan = Plan::new(source.frame.place(), self.frame.place())?;
        if plan.transfers.iter().all(|transfer| transfer.is_exact) {
            return plan.run(source.bytes, self.bytes);
        }
        // A value may turn out not to fit when others are already written.
        let mut draft = self.as_view().to_buffer()?;
        plan.run(source.bytes, draft.bytes_mut())?;
        self.bytes.copy_from_slice(draft.bytes());
        Ok(())
    }
}

fn structure(ty: &Type) -> Option<&Record> {
    record_of(ty).filter(|record| record.kind() == RecordKind::Struct && !record.members().is_empty())
}

/// A struct with the members of `record`, each with the type that `retype` gives its place.
fn rebuilt<'t>(
    place: Place<'t>,
    record: &'t Record,
    mut retype: impl FnMut(Place<'t>) -> Result<Type>,
) -> Result<Type> {
    let members = record.members().iter().zip(0..).map(|(member, index)| {
        let ty = place.member(record, index).map(&mut retype).expect("the index is a member's");
        Member::new(member.name().cloned(), ty.map_err(|error| in_member(error, member, index))?)
    });
    RecordBuilder::structure(place.ty.target()).members(members.collect::<Result<Vec<_>>>()?).build()
}

fn tally(is_empty: bool, empty_columns: &mut usize) -> Result<()> {
    *empty_columns += usize::from(is_empty);
    if *empty_columns > MOST_EMPTY_COLUMNS {
        return Err(error!(Limit, "there are more than {MOST_EMPTY_COLUMNS} columns with no data"));
    }
    Ok(())
}

fn arrays_inside(place: Place<'_>, axes: &mut Vec<Axis>, empty_columns: &mut usize) -> Result<Type> {
    match (place.ty.kind(), place.elements(), structure(place.ty)) {
        (Kind::Array(_), Some((first, axis)), _) => {
            axes.push(axis);
            let ty = arrays_inside(first, axes, empty_columns);
            axes.pop();
            ty
        }
        (_, _, Some(record)) => rebuilt(place, record, |member| arrays_inside(member, axes, empty_columns)),
        _ => {
            tally(count(axes) == 0 || place.ty.size() == 0, empty_columns)?;
            axes.iter().try_rfold(place.ty.clone(), |ty, axis| ty.array(Length::Fixed(axis.length)))
        }
    }
}

/// The type of `place` without the outermost dimension of each column, which must be `length` if that is known.
fn one_row(place: Place<'_>, length: &mut Option<usize>, empty_columns: &mut usize) -> Result<Type> {
    match (place.elements(), structure(place.ty)) {
        (Some((first, axis)), _) if *length.get_or_insert(axis.length) == axis.length => {
            tally(place.range().is_empty(), empty_columns)?;
            Ok(first.ty.clone())
        }
        (Some((_, axis)), _) => {
            Err(error!(Value, "it has {} elements, but those before it have {}", axis.length, length.unwrap_or(0)))
        }
        (None, Some(record)) => rebuilt(place, record, |member| one_row(member, length, empty_columns)),
        _ => Err(error!(Value, "{} is not an array, or a struct of arrays", describe(place.ty))),
    }
}

/// The first scalar of a column, and how the rest follow.
#[derive(Clone)]
struct Side<'t> {
    first: Place<'t>,
    axes: Vec<Axis>,
}

impl<'t> Side<'t> {
    fn new(place: Place<'t>, outer: &[Axis]) -> Self {
        let mut axes = outer.to_vec();
        Self { first: place.innermost(|axis| axes.push(axis)), axes }
    }

    fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.length).collect()
    }

    fn is_empty(&self) -> bool {
        count(&self.axes) == 0 || self.first.range().is_empty()
    }
}

struct Transfer<'t> {
    from: Side<'t>,
    to: Side<'t>,
    /// Whether the bytes can be copied as they are.
    is_exact: bool,
    path: String,
}

/// One transfer for each column.
struct Plan<'t> {
    transfers: Vec<Transfer<'t>>,
}

impl<'t> Plan<'t> {
    fn new(from: Place<'t>, to: Place<'t>) -> Result<Self> {
        let mut plan = Self { transfers: Vec::new() };
        plan.add(Side::new(from, &[]), Side::new(to, &[]), String::new())?;
        Ok(plan)
    }

    fn add(&mut self, from: Side<'t>, to: Side<'t>, path: String) -> Result<()> {
        let fail = |error: Error| Err(path.locate(error));
        let (ours, theirs) = match (structure(to.first.ty), structure(from.first.ty)) {
            _ if from.is_empty() && to.is_empty() => return Ok(()),
            (Some(ours), Some(theirs)) => (ours, theirs),
            (None, None) if from.shape() == to.shape() => {
                let is_exact = from.first.ty == to.first.ty && from.first.bitfield.or(to.first.bitfield).is_none();
                self.transfers.push(Transfer { from, to, is_exact, path });
                return Ok(());
            }
            (None, None) => {
                return fail(error!(
                    Bounds,
                    "a column of shape {:?} cannot fill one of {:?}",
                    from.shape(),
                    to.shape()
                ));
            }
            _ => return fail(error!(Value, "{} cannot fill {}", describe(from.first.ty), describe(to.first.ty))),
        };
        let (wanted, given) = (ours.members().len(), theirs.members().len());
        if wanted != given {
            return fail(error!(Value, "a struct of {given} members cannot fill one of {wanted}"));
        }
        for (index, member) in ours.members().iter().enumerate() {
            let source = match (member.name(), theirs.members()[index].name()) {
                (Some(name), _) => theirs.position(name).filter(|at| theirs.members()[*at].name().is_some()),
                (None, name) => name.is_none().then_some(index),
            };
            let step = member.name().map_or_else(|| format!("[{index}]"), |name| format!(".{name}"));
            let path = format!("{path}{step}").trim_start_matches('.').to_owned();
            let Some((source, target)) =
                source.and_then(|at| from.first.member(theirs, at)).zip(to.first.member(ours, index))
            else {
                return Err(error!(NotFound, "the source has no such member").in_member(&path));
            };
            self.add(Side::new(source, &from.axes), Side::new(target, &to.axes), path)?;
        }
        Ok(())
    }

    fn run(&self, source: &[u8], target: &mut [u8]) -> Result<()> {
        self.transfers.iter().try_for_each(|transfer| transfer.run(source, target))
    }
}

impl Transfer<'_> {
    fn run(&self, source: &[u8], target: &mut [u8]) -> Result<()> {
        // A size that the compiler can see makes each copy one move.
        match self.to.first.ty.size() {
            _ if !self.is_exact => self.convert(source, target),
            1 => self.copy(source, target, || 1),
            2 => self.copy(source, target, || 2),
            4 => self.copy(source, target, || 4),
            8 => self.copy(source, target, || 8),
            size => self.copy(source, target, || size),
        }
    }

    fn copy(&self, source: &[u8], target: &mut [u8], size: impl Fn() -> usize) -> Result<()> {
        self.for_each(|from, to| {
            target[to..][..size()].copy_from_slice(&source[from..][..size()]);
            Ok(())
        })
    }

    fn convert(&self, source: &[u8], target: &mut [u8]) -> Result<()> {
        self.for_each(|from, to| {
            let value: Result<Value> = whole::load(Place { offset: from, ..self.from.first }, source);
            let stored = value.and_then(|value| whole::store(Place { offset: to, ..self.to.first }, target, &value));
            stored.map_err(|error| self.path.locate(error).within(format_args!("byte {from}")))
        })
    }

    fn for_each(&self, mut visit: impl FnMut(usize, usize) -> Result<()>) -> Result<()> {
        walk(&self.from.axes, &self.to.axes, (self.from.first.offset, self.to.first.offset), &mut visit)
    }
}

/// Calls `visit` with the two offsets of each scalar of two columns of one shape.
fn walk(
    from: &[Axis],
    to: &[Axis],
    start: (usize, usize),
    visit: &mut impl FnMut(usize, usize) -> Result<()>,
) -> Result<()> {
    let ([from, from_rest @ ..], [to, to_rest @ ..]) = (from, to) else { return visit(start.0, start.1) };
    let mut starts = (0..to.length).map(|index| (start.0 + index * from.stride, start.1 + index * to.stride));
    if to_rest.is_empty() {
        starts.try_for_each(|(from, to)| visit(from, to))
    } else {
        starts.try_for_each(|start| walk(from_rest, to_rest, start, visit))
    }
}
