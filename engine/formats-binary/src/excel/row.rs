//! The rows of a sheet, and which of them are not data.

use std::collections::BTreeMap;

use calamine::Data;

use super::{ReadExcel, cell};
use crate::bounds::Allowance;

const MAX_COLUMNS: u32 = 16_384;
const TOTAL_LABELS: [&str; 8] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"];

/// A row and a column, from 0, and what is there.
pub type Cell = ((u32, u32), Data);

pub struct Row {
    pub number: u32,
    pub cells: BTreeMap<u32, Data>,
}

impl Row {
    pub fn filled(&self) -> impl Iterator<Item = &Data> {
        self.cells.values().filter(|data| !cell::is_blank(data))
    }

    fn width(&self) -> usize {
        self.filled().count()
    }

    pub fn is_total(&self) -> bool {
        let is_label = |text: &str| TOTAL_LABELS.contains(&text.trim().trim_end_matches(':').to_lowercase().as_str());
        matches!(self.filled().next(), Some(Data::String(text)) if is_label(text)) && !self.is_all_text()
    }

    fn is_all_text(&self) -> bool {
        self.filled().all(|data| matches!(data, Data::String(_)))
    }
}

/// Without the empty ones, and those that are to be skipped.
pub fn wanted_rows<I: Iterator<Item = Result<Cell, String>>>(
    cells: I,
    layout: &ReadExcel,
) -> impl Iterator<Item = Result<Row, String>> + use<I> {
    let ReadExcel { skip_rows, lenient, .. } = *layout;
    let is_wanted = move |row: &Row| {
        let has_content = if lenient { row.cells.values().any(|data| *data != Data::Empty) } else { row.width() > 0 };
        has_content && row.number >= skip_rows.unwrap_or(0)
    };
    rows(cells).filter(move |row| row.as_ref().map_or(true, is_wanted))
}

fn rows(cells: impl Iterator<Item = Result<Cell, String>>) -> impl Iterator<Item = Result<Row, String>> {
    let mut cells = cells.peekable();
    std::iter::from_fn(move || {
        let number = cells.peek()?.as_ref().map_or(0, |((row, _), _)| *row);
        let (mut row, mut allowance) = (Row { number, cells: BTreeMap::new() }, Allowance::new());
        let mut add = |cell: Result<Cell, String>| {
            let ((_, column), data) = cell?;
            if column >= MAX_COLUMNS {
                return Err(format!("a sheet has more than {MAX_COLUMNS} columns"));
            }
            allowance.spend(if let Data::String(text) = &data { text.len() } else { 0 })?;
            row.cells.insert(column, data);
            Ok(())
        };
        let is_in_row = |cell: &Result<Cell, String>| cell.as_ref().map_or(true, |((row, _), _)| *row == number);
        let outcome = std::iter::from_fn(|| cells.next_if(is_in_row)).try_for_each(&mut add);
        Some(outcome.map(|()| row))
    })
}

/// The first row that is about as wide as the table. A title and its notes are narrower.
pub fn find_header(rows: &[Row]) -> usize {
    let mut widths: Vec<_> = rows[rows.len() / 2..].iter().map(Row::width).collect();
    widths.sort_unstable();
    let usual = widths[widths.len() / 2];
    let is_header = |at: usize| {
        let (row, width) = (&rows[at], rows[at].width());
        // The real header comes next, or after a gap.
        let is_outdone = rows.get(at + 1).is_some_and(|next| {
            next.is_all_text() && next.width() > width && (next.number > row.number + 1 || width == 1)
        });
        let lacks_few_names = row.is_all_text() && width > 1 && width * 3 >= usual * 2;
        !is_outdone && (width >= usual || lacks_few_names)
    };
    // Rows are passed over only for one that starts with a name, so that data is not taken for a header.
    let starts_with_text = |&at: &usize| matches!(rows[at].filled().next(), Some(Data::String(_)));
    (0..rows.len()).find(|&at| is_header(at)).filter(starts_with_text).unwrap_or(0)
}

/// Whether the first row has only text, and that above columns of numbers. One such cell in a full row may be data.
pub fn starts_with_units(rows: &[Row]) -> bool {
    let [first, rest @ ..] = rows else { return false };
    let is_number = |row: &Row, column| matches!(row.cells.get(column), Some(Data::Float(_) | Data::Int(_)));
    let tops_numbers =
        |(column, data): &(_, &Data)| !cell::is_blank(data) && rest.iter().all(|row| is_number(row, *column));
    let needed = if rest.iter().all(|row| row.width() > first.width()) { 1 } else { 2 };
    rest.len() > 1 && first.is_all_text() && first.cells.iter().filter(tops_numbers).count() >= needed
}
