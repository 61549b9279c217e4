//! Finds the table on a sheet, and makes a record of each of its rows.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use calamine::Data;
use jiff::tz::TimeZone;
use millrace_record::format::{Damage, HeaderLine};
use millrace_record::{CompactString, Header, Map, Record, Source, Value};

use super::row::{Cell, Row, find_header, starts_with_units, wanted_rows};
use super::{ReadExcel, cell};
use crate::bounds::map_of;
use crate::reader::{Item, bad};

/// How many rows are looked at to find the header.
const SAMPLE_ROWS: usize = 40;

pub struct Tables<'a> {
    pub layout: &'a ReadExcel,
    pub zone: &'a TimeZone,
    pub source: &'a Source,
    /// Of the items given so far, from all sheets.
    pub count: u64,
    /// The first sheet that was compared, and its columns.
    pub first: Option<(String, HashSet<CompactString>)>,
    pub give: &'a mut dyn FnMut(Item) -> Result<(), String>,
}

impl Tables<'_> {
    /// Whether the sheets are to be [compared](Self::compare) before any is read.
    pub fn is_choosy(&self) -> bool {
        self.layout.sheets.is_empty() && !self.layout.lenient && matches!(self.layout.header, HeaderLine::Use)
    }

    /// Refuses a sheet, such as one of notes, that has no column in common with the first.
    pub fn compare(&mut self, sheet: &str, cells: impl Iterator<Item = Result<Cell, String>>) -> Result<(), String> {
        let sample = wanted_rows(cells, self.layout).take(SAMPLE_ROWS).collect::<Result<Vec<_>, _>>()?;
        let Some(at) = self.header_in(&sample).filter(|at| at + 1 < sample.len()) else { return Ok(()) };
        let names: HashSet<_> = self.names(sheet, &sample[at])?.into_values().collect();
        match &self.first {
            Some((first, columns)) if columns.is_disjoint(&names) => {
                Err(format!("the sheets `{first}` and `{sheet}` hold different tables. Name those to read in Sheets"))
            }
            Some(_) => Ok(()),
            None => {
                self.first = Some((sheet.to_owned(), names));
                Ok(())
            }
        }
    }

    pub fn read(&mut self, sheet: &str, cells: impl Iterator<Item = Result<Cell, String>>) -> Result<(), String> {
        let mut rows = wanted_rows(cells, self.layout);
        let mut sample = rows.by_ref().take(SAMPLE_ROWS).collect::<Result<Vec<_>, _>>()?;
        let (mut source, mut names) = (self.source.clone(), BTreeMap::new());
        source.attributes.insert("worksheet", sheet.into());
        if let Some(at) = self.header_in(&sample) {
            if self.detects() {
                source.attributes.insert("detected.header_row", (sample[at].number + 1).to_string().into());
            }
            if !self.layout.lenient && sample[at].filled().map(cell::name).any(|name| name.trim() != name) {
                source.attributes.insert("detected.padding", "spaces".into());
            }
            if at > 0 {
                source.attributes.insert("detected.skipped_lines", sample[at].number.to_string().into());
            }
            if matches!(self.layout.header, HeaderLine::Use) {
                names = self.names(sheet, &sample[at])?;
            }
            sample.drain(..=at);
        }
        let (source, mut is_units) = (Arc::new(source), starts_with_units(&sample));
        let mut rows = sample.into_iter().map(Ok).chain(rows).peekable();
        while let Some(row) = rows.next().transpose()? {
            let is_total = rows.peek().is_none() && row.is_total();
            let doubt = std::mem::take(&mut is_units).then_some("units").or(is_total.then_some("a total"));
            let item = self.record(sheet, row, &names, source.clone(), doubt.filter(|_| self.detects()));
            self.count += 1;
            (self.give)(item)?;
        }
        Ok(())
    }

    fn detects(&self) -> bool {
        self.layout.skip_rows.is_none() && !self.layout.lenient && !matches!(self.layout.header, HeaderLine::Absent)
    }

    fn header_in(&self, sample: &[Row]) -> Option<usize> {
        let has_header = !matches!(self.layout.header, HeaderLine::Absent) && !sample.is_empty();
        has_header.then(|| if self.detects() { find_header(sample) } else { 0 })
    }

    fn names(&self, sheet: &str, header: &Row) -> Result<BTreeMap<u32, CompactString>, String> {
        let (lenient, mut names, mut seen) = (self.layout.lenient, BTreeMap::new(), HashSet::new());
        for (&column, data) in &header.cells {
            let typed = cell::name(data);
            let name = CompactString::from(if lenient { &typed } else { typed.trim() });
            if name.is_empty() {
                continue;
            }
            if !seen.insert(name.clone()) && !lenient {
                let remedy = "Rename one, or set Rows to skip if that row is not the header";
                return Err(format!("row {} of `{sheet}` names two columns `{name}`. {remedy}", header.number + 1));
            }
            names.insert(column, name);
        }
        Ok(names)
    }

    /// `doubt` is what the row looks like, if not like data.
    fn record(
        &self,
        sheet: &str,
        mut row: Row,
        names: &BTreeMap<u32, CompactString>,
        source: Arc<Source>,
        doubt: Option<&str>,
    ) -> Item {
        let ReadExcel { lenient, skip_cells_without_header, .. } = *self.layout;
        if !lenient {
            row.cells.retain(|_, data| *data != Data::Empty);
        }
        let first = row.cells.keys().next().map_or(0, |&column| column);
        let end = row.cells.keys().next_back().map_or(0, |column| column + 1);
        // Data Collector gives a row the cells that it spans. Otherwise each row gets all of the header's.
        if lenient || names.is_empty() {
            (first..end).for_each(|column| _ = row.cells.entry(column).or_default());
        } else {
            names.keys().for_each(|&column| _ = row.cells.entry(column).or_default());
        }
        let mut fields = Vec::with_capacity(row.cells.len());
        let mut problem = doubt.map(|doubt| format!("it looks like {doubt}. If it is data, set Rows to skip"));
        for (column, data) in row.cells {
            let name = match names.get(&column) {
                Some(name) => name.clone(),
                None if skip_cells_without_header && !names.is_empty() => continue,
                None => column.to_string().into(),
            };
            let value = cell::value(data, self.zone, lenient).unwrap_or_else(|shown| {
                problem.get_or_insert(format!("`{name}` shows {shown}. Mend its formula"));
                shown.into()
            });
            fields.push((name, value));
        }
        let count = fields.len();
        let fields: Map = map_of(fields);
        if fields.len() < count && !lenient {
            problem = Some("a cell with no header would take the name of another column. Give it a header".to_owned());
        }
        let mut header = Header::new(source, self.count);
        for (name, number) in [("row", row.number), ("firstCol", first), ("lastCol", end)] {
            header.set_attribute(name, number.to_string());
        }
        let record = Record::with_header(Value::ListMap(fields), header);
        let Some(problem) = problem else { return Ok(record) };
        bad(record, Damage::Malformed, "EXCEL_PARSER_05", format!("Row {} of `{sheet}`: {problem}.", row.number + 1))
    }
}
