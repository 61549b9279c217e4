//! Works out the delimiter, and where the header is, from the first rows.

use compact_str::CompactString;

use super::tokenize::Tokenizer;
use super::{Dialect, HeaderLine, ReadDelimited};

const CANDIDATES: [(char, &str); 4] = [(',', "comma"), (';', "semicolon"), ('\t', "tab"), ('|', "bar")];
const SAMPLE_ROWS: usize = 60;
const MAX_TITLE_ROWS: usize = 20;
/// Bounds the memory that a row of nothing but delimiters takes.
const SAMPLE_COLUMNS: usize = 1000;

#[derive(Debug, Clone, Copy)]
pub struct Detected {
    pub delimiter: char,
    /// The bytes before the header.
    pub preamble: usize,
    skipped_lines: usize,
    /// Every delimiter has a space after it.
    pub is_padded: bool,
}

impl Detected {
    pub fn attributes(&self) -> Vec<(&'static str, CompactString)> {
        let mut attributes = vec![("detected.delimiter", name(self.delimiter))];
        if self.skipped_lines > 0 {
            attributes.push(("detected.skipped_lines", self.skipped_lines.to_string().into()));
        }
        if self.is_padded {
            attributes.push(("detected.padding", "spaces".into()));
        }
        attributes
    }
}

fn name(delimiter: char) -> CompactString {
    let known = CANDIDATES.iter().find(|(candidate, _)| *candidate == delimiter);
    known.map_or_else(|| delimiter.to_string().into(), |&(_, name)| name.into())
}

/// `None` if more text is needed. The error says why the text can be read in more than one way.
pub fn detect(text: &[u8], at_end: bool, layout: &ReadDelimited) -> Option<Result<Detected, String>> {
    let (candidates, start) = match announced(text) {
        Some((delimiter, length)) => (vec![delimiter], length),
        None => (CANDIDATES.map(|(delimiter, _)| delimiter).to_vec(), 0),
    };
    let tables: Vec<_> = candidates.iter().map(|&mark| Table::sample(text, start, at_end, mark, layout)).collect();
    if !at_end && tables.iter().all(|table| table.rows.is_empty()) {
        return None;
    }
    Some(choose(&tables, layout).map(|table| {
        let preamble = if table.header > 0 { table.rows[table.header].start } else { start };
        let ends_line = |&at: &usize| text[at] == b'\n' || (text[at] == b'\r' && text.get(at + 1) != Some(&b'\n'));
        let is_padded =
            matches!(table.body(), [first, _, ..] if first.is_spaced) && !table.body().iter().any(|row| row.is_tight);
        Detected {
            delimiter: table.delimiter,
            preamble,
            skipped_lines: (0..preamble).filter(ends_line).count(),
            is_padded,
        }
    }))
}

/// Excel's first line, `sep=;`, and its length.
fn announced(text: &[u8]) -> Option<(char, usize)> {
    let length = text.iter().take(100).position(|byte| matches!(byte, b'\r' | b'\n'))?;
    let line = str::from_utf8(&text[..length]).ok()?.replace('"', "");
    let (key, marks) = line.split_once('=')?;
    let delimiter = marks.chars().next()?;
    let is_announcement = key.eq_ignore_ascii_case("sep") && marks.chars().all(|mark| mark == delimiter);
    is_announcement.then_some((delimiter, length + if text[length..].starts_with(b"\r\n") { 2 } else { 1 }))
}

fn choose<'a>(tables: &'a [Table], layout: &ReadDelimited) -> Result<&'a Table, String> {
    let mut ranked: Vec<_> = tables.iter().filter_map(|table| Some((table.score(layout)?, table))).collect();
    ranked.sort_by_key(|&(score, _)| std::cmp::Reverse(score));
    match ranked[..] {
        [(best, one), (next, other), ..] if best == next => Err(format!(
            "The delimiter could be a {} or a {}. Choose the Dialect, or Custom and the delimiter.",
            name(one.delimiter),
            name(other.delimiter)
        )),
        [(_, table), ..] if table.may_start_with_title(layout) => {
            Err("The first row looks like a title or a comment, \
            and the second like the header. If so, set Lines to skip. If not, choose a Dialect."
                .to_owned())
        }
        [(_, table), ..] => Ok(table),
        [] => match tables.iter().find(|table| mostly(table.rows.get(1..).unwrap_or_default(), |row| row.width > 1)) {
            Some(table) if table.rows[0].width == 1 => Err(format!(
                "The first row has one column, but most rows have a {} in them. If it is a title, set Lines to skip. \
                 If there is only one column, choose a Dialect with another delimiter.",
                name(table.delimiter)
            )),
            _ => Ok(&tables[0]),
        },
    }
}

fn mostly(rows: &[Shape], holds: impl Fn(&Shape) -> bool) -> bool {
    rows.iter().filter(|row| holds(row)).count() * 2 > rows.len()
}

/// The first rows that are not empty, as one delimiter would split them.
struct Table {
    delimiter: char,
    rows: Vec<Shape>,
    /// The index of the first row after the title.
    header: usize,
}

impl Table {
    fn sample(text: &[u8], mut at: usize, at_end: bool, delimiter: char, layout: &ReadDelimited) -> Self {
        let mut tokenizer = Tokenizer::new(Dialect { delimiter: delimiter.into(), trim: true, ..Dialect::csv() });
        let (mut rows, mut follows_gap) = (Vec::new(), false);
        while rows.len() < SAMPLE_ROWS && at < text.len() {
            let Ok(row) = tokenizer.split(&text[at..], SAMPLE_COLUMNS) else { break };
            if at + row.length == text.len() && !at_end && !matches!(text.last(), Some(b'\r' | b'\n')) {
                break;
            }
            let line = String::from_utf8_lossy(&text[at..at + row.content]);
            // Replacing bad bytes moves the columns.
            let Ok(split) = tokenizer.split(line.as_bytes(), SAMPLE_COLUMNS) else { break };
            let cells: Vec<_> = tokenizer.cells.iter().filter_map(|&cell| tokenizer.content(&line, cell)).collect();
            let shape = Shape { start: at, follows_gap, ..Shape::of(&line, &cells, delimiter) };
            follows_gap = shape.filled == 0;
            if !follows_gap {
                rows.push(Shape { has_stray_quote: split.stray_quote.is_some(), ..shape });
            }
            at += row.length;
        }
        let may_have_title = layout.header != HeaderLine::Absent && layout.skip_lines == 0;
        let last = if may_have_title { rows.len().min(MAX_TITLE_ROWS + 1) } else { 0 };
        let header = (1..last).find(|&index| is_header_under_title(&rows, index, layout)).unwrap_or(0);
        Self { delimiter, rows, header }
    }

    fn body(&self) -> &[Shape] {
        &self.rows[self.header..]
    }

    /// One that is as wide as the table, and so cannot be told from a header for certain.
    fn may_start_with_title(&self, layout: &ReadDelimited) -> bool {
        let [first, second, data @ ..] = self.body() else { return false };
        let is_sought = layout.header != HeaderLine::Absent && layout.skip_lines == 0;
        let names_columns = second.filled == second.width && !second.has_numbers;
        is_sought && (first.has_numbers || first.is_comment) && names_columns && mostly(data, |row| row.has_numbers)
    }

    /// How many rows fit and leave no other delimiter unexplained, and how many fit. `None` if it splits nothing.
    fn score(&self, layout: &ReadDelimited) -> Option<(usize, usize)> {
        let is_split = |row: &Shape| row.width > 1 && !row.has_stray_quote;
        let model = match layout.header {
            HeaderLine::Absent => self.rows.iter().find(|row| is_split(row)).filter(|_| mostly(&self.rows, is_split)),
            HeaderLine::Use | HeaderLine::Ignore => self.body().first().filter(|row| is_split(row)),
        }?;
        let fitting = || self.body().iter().filter(|row| is_split(row) && row.width == model.width);
        Some((fitting().filter(|row| !row.has_other_delimiter).count(), fitting().count()))
    }
}

/// Rows are passed over only on good evidence, since a header that is taken for a title would cost a record.
fn is_header_under_title(rows: &[Shape], index: usize, layout: &ReadDelimited) -> bool {
    let (above, header, below) = (&rows[..index], &rows[index], &rows[index + 1..]);
    let fits_data = below.is_empty() || mostly(below, |row| row.width == header.width);
    if header.filled < 2 || header.has_numbers || header.has_stray_quote || !fits_data {
        return false;
    }
    let stands_out = header.follows_gap || mostly(below, |row| row.has_numbers);
    above.iter().all(|row| {
        let is_sentence = row.is_spaced && !header.is_spaced && header.follows_gap;
        let is_narrow = row.filled < header.filled && (row.width != header.width || row.filled * 2 <= header.filled);
        match row.filled {
            // An unnamed first column, beside one named column, is no title.
            1 => header.filled > 2 || (stands_out && !row.starts_empty),
            _ => stands_out && layout.extra_column_prefix.is_none() && (is_sentence || is_narrow),
        }
    })
}

#[derive(Default)]
struct Shape {
    start: usize,
    follows_gap: bool,
    width: usize,
    /// The columns that are not empty.
    filled: usize,
    starts_empty: bool,
    is_comment: bool,
    /// Or dates, but not years, which often name columns.
    has_numbers: bool,
    /// A space follows each delimiter, as in a sentence.
    is_spaced: bool,
    /// Unquoted text follows some delimiter at once.
    is_tight: bool,
    has_other_delimiter: bool,
    has_stray_quote: bool,
}

impl Shape {
    fn of(line: &str, cells: &[CompactString], delimiter: char) -> Self {
        let is_number = |(index, cell): (usize, &CompactString)| {
            let is_year = index > 0 && cell.parse().is_ok_and(|year: u16| (1900..2100).contains(&year));
            !is_year && cell.contains(|letter: char| letter.is_ascii_digit()) && !cell.contains(char::is_alphabetic)
        };
        let unquoted = line.split('"').step_by(2).collect::<Vec<_>>().join("\"");
        let bytes = unquoted.as_bytes();
        let is_spaced = |at: usize| bytes.get(at + 1) == Some(&b' ');
        let is_decimal = |at: usize| at > 0 && matches!(bytes[at - 1..], [b'0'..=b'9', b',', b'0'..=b'9', ..]);
        let is_other = |(at, letter): (usize, char)| match letter {
            _ if letter == delimiter => false,
            ',' => !(is_spaced(at) || (is_decimal(at) && delimiter != '|')),
            _ => CANDIDATES.iter().any(|(candidate, _)| *candidate == letter),
        };
        let mut marks = unquoted.match_indices(delimiter).map(|(at, _)| at);
        let is_tight = marks.clone().any(|at| !matches!(bytes.get(at + 1), None | Some(b' ' | b'"')));
        Self {
            width: cells.len(),
            filled: cells.iter().filter(|cell| !cell.is_empty()).count(),
            starts_empty: cells.first().is_some_and(|cell| cell.is_empty()),
            is_comment: line.starts_with("# "),
            has_numbers: cells.iter().enumerate().any(is_number),
            is_spaced: !is_tight && marks.any(is_spaced),
            is_tight,
            has_other_delimiter: unquoted.char_indices().any(is_other),
            ..Self::default()
        }
    }
}
