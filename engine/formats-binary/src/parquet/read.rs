//! The rows of a Parquet file, one row group after another.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use jiff::tz::TimeZone;
use millrace_record::{FieldPath, Header, Record, Source, Step};
use parquet::file::reader::{FileReader, Length, SerializedFileReader};
use parquet::schema::types::ColumnDescPtr;

use super::column::{Column, Meaning};
use super::file::Stored;
use super::shape::Shape;
use crate::Content;
use crate::bounds::{Allowance, text};
use crate::reader::{Decoder, Item};

const ROWS_AT_A_TIME: u64 = 256;

pub struct Rows {
    file: SerializedFileReader<Stored>,
    length: u64,
    shape: Shape,
    /// The fields that get `precision` and `scale` attributes.
    decimals: Vec<(FieldPath, String, String)>,
    zone: TimeZone,
    source: Arc<Source>,
    next_group: usize,
    columns: Vec<Column>,
    fetched_bytes: Arc<AtomicUsize>,
    /// Of the current group.
    unfetched_rows: u64,
    fetched_rows: u64,
}

impl Rows {
    pub fn open(content: Box<dyn Content>, zone: TimeZone, source: Arc<Source>) -> Result<Self, String> {
        let stored = Stored::open(content)?;
        let (length, file) = (stored.len(), SerializedFileReader::new(stored).map_err(text)?);
        let schema = file.metadata().file_metadata().schema_descr();
        Ok(Self {
            shape: Shape::of_row(schema)?,
            decimals: schema.columns().iter().filter_map(describe_decimal).collect(),
            file,
            length,
            zone,
            source,
            next_group: 0,
            columns: Vec::new(),
            fetched_bytes: Arc::default(),
            unfetched_rows: 0,
            fetched_rows: 0,
        })
    }

    fn rows_in_next_group(&self) -> Option<u64> {
        self.file.metadata().row_groups().get(self.next_group).map(|group| group.num_rows().unsigned_abs())
    }

    /// Tells whether there were any more rows.
    fn fetch(&mut self) -> Result<bool, String> {
        while self.unfetched_rows == 0 {
            let Some(rows) = self.rows_in_next_group() else { return Ok(false) };
            let group = self.file.get_row_group(self.next_group).map_err(text)?;
            let columns = group.metadata().schema_descr().columns().iter().enumerate().map(|(at, column)| {
                let pages = group.get_column_page_reader(at).map_err(text)?;
                Ok(Column::new(column.clone(), pages, self.fetched_bytes.clone()))
            });
            self.columns = columns.collect::<Result<_, String>>()?;
            (self.unfetched_rows, self.next_group) = (rows, self.next_group + 1);
        }
        self.fetched_rows = self.unfetched_rows.min(ROWS_AT_A_TIME);
        self.unfetched_rows -= self.fetched_rows;
        self.fetched_bytes.store(0, Ordering::Relaxed);
        self.columns.iter_mut().try_for_each(|column| column.fetch(self.fetched_rows as usize))?;
        Ok(true)
    }
}

fn describe_decimal(column: &ColumnDescPtr) -> Option<(FieldPath, String, String)> {
    let Meaning::Decimal { precision, scale } = Meaning::of(column) else { return None };
    let steps: Vec<_> = column.path().parts().iter().map(|name| Step::Key(name.into())).collect();
    Some((steps.as_slice().into(), precision.to_string(), scale.to_string()))
}

impl Decoder for Rows {
    fn next(&mut self, number: u64) -> Result<Option<Item>, String> {
        if self.fetched_rows == 0 && !self.fetch()? {
            return Ok(None);
        }
        self.fetched_rows -= 1;
        let value = self.shape.assemble(&mut self.columns, &self.zone, &mut Allowance::new())?;
        let mut record = Record::with_header(value, Header::new(self.source.clone(), number));
        for (path, precision, scale) in &self.decimals {
            record.set_field_attribute(path, "precision", precision);
            record.set_field_attribute(path, "scale", scale);
        }
        Ok(Some(Ok(record)))
    }

    fn progress(&self) -> u64 {
        self.length / self.file.num_row_groups().max(1) as u64 * self.next_group.saturating_sub(1) as u64
    }

    fn leap(&mut self, count: u64) -> Result<u64, String> {
        let mut passed = 0;
        while let Some(rows) = self.rows_in_next_group().filter(|&rows| rows <= count - passed) {
            (passed, self.next_group) = (passed + rows, self.next_group + 1);
        }
        Ok(passed)
    }
}
