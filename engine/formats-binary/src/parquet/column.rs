//! One column of a row group, read a few rows at a time and given value by value.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bigdecimal::BigDecimal;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use millrace_record::{Type, Value};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};
use uuid::Uuid;

use crate::bounds::{Allowance, MIB, text};
use crate::clock::{DAY, from_wall};
use crate::cursor;

/// What the pages that are fetched for a few rows may stand for, in all columns together.
const MAX_FETCH_BYTES: usize = 1024 * MIB;
const DAMAGED: &str = "its columns do not agree with one another";

/// What a column's stored values stand for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Meaning {
    Plain,
    Unsigned,
    Text,
    Uuid,
    Half,
    Decimal {
        precision: i32,
        scale: i32,
    },
    Date,
    TimeMillis,
    /// A timestamp without a zone is what a clock showed, and is taken to be in the pipeline's.
    Timestamp {
        nanos_per_unit: i64,
        is_local: bool,
    },
}

impl Meaning {
    pub fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType as Old;
        let timestamp = |nanos_per_unit, is_local| Self::Timestamp { nanos_per_unit, is_local };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(it)), _) => match it.unit {
                TimeUnit::MILLIS => timestamp(1_000_000, !it.is_adjusted_to_u_t_c),
                TimeUnit::MICROS => timestamp(1000, !it.is_adjusted_to_u_t_c),
                TimeUnit::NANOS => timestamp(1, !it.is_adjusted_to_u_t_c),
            },
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Float16), _) => Self::Half,
            (_, Old::TIMESTAMP_MILLIS) => timestamp(1_000_000, false),
            (_, Old::TIMESTAMP_MICROS) => timestamp(1000, false),
            (_, Old::UTF8 | Old::ENUM | Old::JSON) => Self::Text,
            (_, Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            (_, Old::DECIMAL) => Self::Decimal { precision: column.type_precision(), scale: column.type_scale() },
            (_, Old::DATE) => Self::Date,
            (_, Old::TIME_MILLIS) => Self::TimeMillis,
            _ if column.physical_type() == Physical::INT96 => timestamp(1, false),
            _ => Self::Plain,
        }
    }

    pub fn value_type(self, physical: Physical) -> Type {
        match (self, physical) {
            (Self::Text | Self::Uuid, _) => Type::String,
            (Self::Decimal { .. }, _) | (Self::Unsigned, Physical::INT64) => Type::Decimal,
            (Self::Date, _) => Type::Date,
            (Self::TimeMillis, _) => Type::Time,
            (Self::Timestamp { nanos_per_unit: 1_000_000, .. }, _) => Type::DateTime,
            (Self::Timestamp { .. }, _) => Type::ZonedDateTime,
            (Self::Unsigned, _) | (_, Physical::INT64) => Type::Long,
            (Self::Half, _) | (_, Physical::FLOAT) => Type::Float,
            (_, Physical::BOOLEAN) => Type::Boolean,
            (_, Physical::INT32) => Type::Integer,
            (_, Physical::DOUBLE) => Type::Double,
            _ => Type::ByteArray,
        }
    }

    fn of_int(self, number: i32, zone: &TimeZone) -> Result<Value, String> {
        Ok(match self {
            Self::Unsigned => Value::Long(number.cast_unsigned().into()),
            Self::Decimal { .. } => return self.of_long(number.into(), zone),
            Self::Date => Value::Date(from_wall(i64::from(number) * DAY, zone)),
            Self::TimeMillis => Value::Time(from_wall(number.into(), zone)),
            _ => Value::Integer(number),
        })
    }

    fn of_long(self, number: i64, zone: &TimeZone) -> Result<Value, String> {
        Ok(match self {
            Self::Unsigned => BigDecimal::from(number.cast_unsigned()).into(),
            Self::Decimal { .. } => return self.of_bytes(&number.to_be_bytes()),
            Self::Timestamp { nanos_per_unit: 1_000_000, is_local } => {
                Value::DateTime(if is_local { from_wall(number, zone) } else { number })
            }
            Self::Timestamp { nanos_per_unit, is_local } => {
                zoned(i128::from(number) * i128::from(nanos_per_unit), is_local.then_some(zone))?
            }
            _ => Value::Long(number),
        })
    }

    fn of_bytes(self, bytes: &[u8]) -> Result<Value, String> {
        Ok(match (self, bytes) {
            (Self::Text, _) => cursor::utf8(bytes)?.into(),
            (Self::Uuid, _) => Uuid::from_slice(bytes).map_err(text)?.to_string().into(),
            (Self::Decimal { scale, .. }, _) => cursor::decimal(bytes, scale.into())?.into(),
            (Self::Half, &[low, high]) => Value::Float(half(u16::from_le_bytes([low, high]))),
            _ => Value::ByteArray(bytes.to_vec()),
        })
    }
}

/// A DATETIME would lose what is finer than a millisecond.
fn zoned(nanos: i128, local_zone: Option<&TimeZone>) -> Result<Value, String> {
    let at = Timestamp::from_nanosecond(nanos).map_err(|_| "a timestamp is outside the years -9999 to 9999")?;
    let zoned = match local_zone {
        Some(zone) => TimeZone::UTC.to_datetime(at).to_zoned_datetime(zone.clone()).map_err(text)?,
        None => at.to_zoned_datetime(TimeZone::UTC),
    };
    Ok(zoned.into())
}

fn half(bits: u16) -> f32 {
    let (exponent, fraction) = (i32::from((bits >> 10) & 31), f32::from(bits & 1023) / 1024.0);
    let size = match exponent {
        0 => fraction * 2_f32.powi(-14),
        31 if fraction == 0.0 => f32::INFINITY,
        31 => f32::NAN,
        _ => (1.0 + fraction) * 2_f32.powi(exponent - 15),
    };
    if bits >> 15 == 0 { size } else { -size }
}

/// Reads values of one physical type, which is hidden.
trait Values: Send {
    fn fetch(&mut self, rows: usize, levels: &mut Levels) -> Result<usize, ParquetError>;

    fn get(&self, at: usize, meaning: Meaning, zone: &TimeZone) -> Result<Value, String>;
}

type Convert<T> = fn(&T, Meaning, &TimeZone) -> Result<Value, String>;

struct Typed<T: DataType> {
    reader: ColumnReaderImpl<T>,
    values: Vec<T::T>,
    convert: Convert<T::T>,
}

impl<T: DataType> Values for Typed<T> {
    fn fetch(&mut self, rows: usize, levels: &mut Levels) -> Result<usize, ParquetError> {
        self.values.clear();
        let (definitions, repetitions) = (Some(&mut levels.definitions), Some(&mut levels.repetitions));
        Ok(self.reader.read_records(rows, definitions, repetitions, &mut self.values)?.0)
    }

    fn get(&self, at: usize, meaning: Meaning, zone: &TimeZone) -> Result<Value, String> {
        (self.convert)(self.values.get(at).ok_or(DAMAGED)?, meaning, zone)
    }
}

fn typed<T: DataType>(reader: ColumnReaderImpl<T>, convert: Convert<T::T>) -> Box<dyn Values> {
    Box::new(Typed { reader, values: Vec::new(), convert })
}

/// Each is empty in a column that needs none.
#[derive(Default)]
struct Levels {
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
}

pub struct Column {
    values: Box<dyn Values>,
    meaning: Meaning,
    levels: Levels,
    next_level: usize,
    next_value: usize,
}

impl Column {
    /// `fetched` is shared by the columns, and is to be zeroed before they all fetch.
    pub fn new(column: ColumnDescPtr, pages: Box<dyn PageReader>, fetched: Arc<AtomicUsize>) -> Self {
        let (meaning, is_repeated) = (Meaning::of(&column), column.max_rep_level() > 0);
        let values = match get_column_reader(column, Box::new(Metered { pages, fetched, is_repeated })) {
            ColumnReader::BoolColumnReader(it) => typed(it, |flag, _, _| Ok(Value::Boolean(*flag))),
            ColumnReader::Int32ColumnReader(it) => typed(it, |number, meaning, zone| meaning.of_int(*number, zone)),
            ColumnReader::Int64ColumnReader(it) => typed(it, |number, meaning, zone| meaning.of_long(*number, zone)),
            ColumnReader::Int96ColumnReader(it) => typed(it, |at, _, _| {
                let nanos_of_day = u64::from(at.data()[1]) << 32 | u64::from(at.data()[0]);
                zoned(i128::from(at.to_seconds()) * 1_000_000_000 + i128::from(nanos_of_day % 1_000_000_000), None)
            }),
            ColumnReader::FloatColumnReader(it) => typed(it, |number, _, _| Ok(Value::Float(*number))),
            ColumnReader::DoubleColumnReader(it) => typed(it, |number, _, _| Ok(Value::Double(*number))),
            ColumnReader::ByteArrayColumnReader(it) => typed(it, |bytes, meaning, _| meaning.of_bytes(bytes.data())),
            ColumnReader::FixedLenByteArrayColumnReader(it) => {
                typed(it, |bytes, meaning, _| meaning.of_bytes(bytes.data()))
            }
        };
        Self { values, meaning, levels: Levels::default(), next_level: 0, next_value: 0 }
    }

    pub fn fetch(&mut self, rows: usize) -> Result<(), String> {
        self.levels.definitions.clear();
        self.levels.repetitions.clear();
        (self.next_level, self.next_value) = (0, 0);
        if self.values.fetch(rows, &mut self.levels).map_err(text)? == rows { Ok(()) } else { Err(DAMAGED.to_owned()) }
    }

    /// How many of the optional and repeated fields above the next value are there.
    pub fn definition(&self) -> i16 {
        self.levels.definitions.get(self.next_level).copied().unwrap_or(0)
    }

    /// Which of the lists above the next value it adds an item to; 0 if it starts a row.
    pub fn repetition(&self) -> i16 {
        self.levels.repetitions.get(self.next_level).copied().unwrap_or(0)
    }

    /// Passes the place of a value that is not there.
    pub fn pass(&mut self) {
        self.next_level += 1;
    }

    pub fn take(&mut self, zone: &TimeZone, allowance: &mut Allowance) -> Result<Value, String> {
        let value = self.values.get(self.next_value, self.meaning, zone)?;
        allowance.spend(value.approximate_size() - size_of::<Value>())?;
        (self.next_level, self.next_value) = (self.next_level + 1, self.next_value + 1);
        Ok(value)
    }
}

/// Refuses pages that claim more values than memory can hold.
struct Metered {
    pages: Box<dyn PageReader>,
    fetched: Arc<AtomicUsize>,
    is_repeated: bool,
}

impl PageReader for Metered {
    fn get_next_page(&mut self) -> Result<Option<Page>, ParquetError> {
        let Some(page) = self.pages.get_next_page()? else { return Ok(None) };
        let is_held_at_once = self.is_repeated || matches!(page, Page::DictionaryPage { .. });
        let held = if is_held_at_once { page.num_values() as usize } else { 0 };
        let bytes = page.buffer().len() + held.saturating_mul(size_of::<Value>());
        if self.fetched.fetch_add(bytes, Ordering::Relaxed) + bytes > MAX_FETCH_BYTES {
            return Err(ParquetError::General(format!("a few rows need more than {} MiB", MAX_FETCH_BYTES / MIB)));
        }
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>, ParquetError> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<(), ParquetError> {
        self.pages.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> Result<bool, ParquetError> {
        self.pages.at_record_boundary()
    }
}

impl Iterator for Metered {
    type Item = Result<Page, ParquetError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
