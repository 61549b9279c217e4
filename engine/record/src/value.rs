//! The value of a field, and its type.

use std::fmt;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::sync::Arc;

use bigdecimal::BigDecimal;
use compact_str::CompactString;
use jiff::ZonedDateTime;

use crate::Map;

/// What a field holds. `Date`, `Time` and `DateTime` are all milliseconds since the epoch, with nothing cut off.
#[derive(Debug, Clone, PartialEq)]
// With a tag of one byte, every move of a value is split at odd offsets, on which the processor stalls.
#[repr(u64)]
pub enum Value {
    /// Every null has a type.
    Null(Type),
    Boolean(bool),
    Char(char),
    Byte(i8),
    Short(i16),
    Integer(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Decimal(Box<BigDecimal>),
    String(CompactString),
    ByteArray(Vec<u8>),
    Date(i64),
    Time(i64),
    DateTime(i64),
    ZonedDateTime(Box<ZonedDateTime>),
    /// A whole file, passed on without being read.
    FileRef(Arc<Path>),
    Map(Map),
    List(Vec<Value>),
    /// A map that can also be read by index.
    ListMap(Map),
}

const _: () = assert!(size_of::<Value>() <= 32, "records hold many values, so a value must stay small");

impl Value {
    /// The null that has no better type to take.
    pub const NULL: Value = Value::Null(Type::String);

    #[inline]
    pub fn value_type(&self) -> Type {
        match self {
            Value::Null(value_type) => *value_type,
            Value::Boolean(_) => Type::Boolean,
            Value::Char(_) => Type::Char,
            Value::Byte(_) => Type::Byte,
            Value::Short(_) => Type::Short,
            Value::Integer(_) => Type::Integer,
            Value::Long(_) => Type::Long,
            Value::Float(_) => Type::Float,
            Value::Double(_) => Type::Double,
            Value::Decimal(_) => Type::Decimal,
            Value::String(_) => Type::String,
            Value::ByteArray(_) => Type::ByteArray,
            Value::Date(_) => Type::Date,
            Value::Time(_) => Type::Time,
            Value::DateTime(_) => Type::DateTime,
            Value::ZonedDateTime(_) => Type::ZonedDateTime,
            Value::FileRef(_) => Type::FileRef,
            Value::Map(_) => Type::Map,
            Value::List(_) => Type::List,
            Value::ListMap(_) => Type::ListMap,
        }
    }

    /// As assignment, but quicker where this is a null, as a new field is.
    #[inline(always)]
    pub fn fill(&mut self, value: Value) {
        // A value that had to be dropped after a panic would be built on the stack, and the copy from there stalls.
        let value = ManuallyDrop::new(value);
        if !self.is_null() {
            *self = Value::NULL;
        }
        // A null owns nothing, and forgetting it saves the call that would find that out.
        std::mem::forget(std::mem::replace(self, ManuallyDrop::into_inner(value)));
    }

    /// As dropping it, but with no call for each plain field in it.
    #[inline(always)]
    pub fn discard(self) {
        match self {
            Value::Null(_) | Value::Boolean(_) | Value::Integer(_) | Value::Long(_) | Value::Double(_) => {
                std::mem::forget(self);
            }
            Value::String(text) => drop(text),
            Value::Map(map) | Value::ListMap(map) => map.discard(),
            other => drop(other),
        }
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null(_))
    }

    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    /// A BYTE, SHORT, INTEGER or LONG, widened.
    #[inline]
    pub fn as_whole(&self) -> Option<i64> {
        match *self {
            Value::Byte(number) => Some(number.into()),
            Value::Short(number) => Some(number.into()),
            Value::Integer(number) => Some(number.into()),
            Value::Long(number) => Some(number),
            _ => None,
        }
    }

    /// A DATE, TIME or DATETIME, in milliseconds since the epoch.
    #[inline]
    pub fn as_millis(&self) -> Option<i64> {
        match *self {
            Value::Date(millis) | Value::Time(millis) | Value::DateTime(millis) => Some(millis),
            _ => None,
        }
    }

    /// The entries of a MAP or a LIST_MAP.
    pub fn as_map(&self) -> Option<&Map> {
        match self {
            Value::Map(map) | Value::ListMap(map) => Some(map),
            _ => None,
        }
    }

    pub fn as_map_mut(&mut self) -> Option<&mut Map> {
        match self {
            Value::Map(map) | Value::ListMap(map) => Some(map),
            _ => None,
        }
    }

    /// Roughly how many bytes the value takes, with all that it holds.
    pub fn approximate_size(&self) -> usize {
        size_of::<Value>()
            + match self {
                Value::String(text) if text.is_heap_allocated() => text.len(),
                Value::ByteArray(bytes) => bytes.len(),
                Value::Decimal(_) => size_of::<BigDecimal>(),
                Value::ZonedDateTime(_) => size_of::<ZonedDateTime>(),
                Value::List(items) => items.iter().map(Value::approximate_size).sum(),
                Value::Map(map) | Value::ListMap(map) => {
                    map.iter().map(|(key, value)| key.len().max(size_of_val(key)) + value.approximate_size()).sum()
                }
                _ => 0,
            }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),* $(,)?) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Value::$variant(value.into())
            }
        }
    )*};
}

value_from! {
    bool => Boolean, i32 => Integer, i64 => Long, f64 => Double, BigDecimal => Decimal,
    &str => String, String => String, CompactString => String,
    ZonedDateTime => ZonedDateTime, Map => Map, Vec<Value> => List,
}

/// `None` becomes [`Value::NULL`].
impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::NULL, Into::into)
    }
}

macro_rules! types {
    ($($variant:ident $name:literal),* $(,)?) => {
        /// Data Collector's field types.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Type {
            $($variant),*
        }

        impl Type {
            pub const ALL: &[Type] = &[$(Type::$variant),*];

            /// The name that users know, such as `LIST_MAP`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Type::$variant => $name),*
                }
            }
        }
    };
}

types! {
    Boolean "BOOLEAN", Char "CHAR", Byte "BYTE", Short "SHORT", Integer "INTEGER", Long "LONG", Float "FLOAT",
    Double "DOUBLE", Decimal "DECIMAL", String "STRING", ByteArray "BYTE_ARRAY", Date "DATE", Time "TIME",
    DateTime "DATETIME", ZonedDateTime "ZONED_DATETIME", FileRef "FILE_REF", Map "MAP", List "LIST",
    ListMap "LIST_MAP",
}

impl Type {
    pub fn from_name(name: &str) -> Option<Type> {
        Type::ALL.iter().copied().find(|candidate| candidate.name() == name)
    }

    pub fn is_number(self) -> bool {
        use Type::*;
        matches!(self, Byte | Short | Integer | Long | Float | Double | Decimal)
    }

    pub fn is_container(self) -> bool {
        matches!(self, Type::Map | Type::List | Type::ListMap)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
