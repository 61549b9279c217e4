//! `avro:decode`, which reads one datum, such as a Kafka message's key.

use apache_avro::Schema;
use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::types::Value as Avro;

use crate::expression::{Evaluated, fail};
use crate::{Map, Value};

functions! { frame;
    Nothing {
        /// One value in Avro's binary encoding, read with a schema. Dates, times and decimals stay as Avro stores them.
        "avro:decode"(schema: avro_schema, bytes: bytes) =>
            if let Value::ByteArray(bytes) = &*bytes { decode(&schema, bytes)? } else { Value::NULL };
    }
}

fn decode(schema: &Schema, mut bytes: &[u8]) -> Evaluated<Value> {
    let datum = GenericDatumReader::builder(schema).build().and_then(|reader| reader.read_value(&mut bytes));
    datum.and_then(stored).or_else(|error| fail(format!("The bytes do not fit the Avro schema: {error}")))
}

fn stored(datum: Avro) -> Result<Value, apache_avro::Error> {
    let entries = |entries: Vec<(String, Avro)>| {
        let entries = entries.into_iter().map(|(name, datum)| stored(datum).map(|value| (name, value)));
        entries.collect::<Result<Map, _>>().map(Value::Map)
    };
    Ok(match datum {
        Avro::Null => Value::NULL,
        Avro::Boolean(boolean) => boolean.into(),
        Avro::Int(number) | Avro::Date(number) | Avro::TimeMillis(number) => number.into(),
        Avro::Long(number)
        | Avro::TimeMicros(number)
        | Avro::TimestampMillis(number)
        | Avro::TimestampMicros(number)
        | Avro::TimestampNanos(number)
        | Avro::LocalTimestampMillis(number)
        | Avro::LocalTimestampMicros(number)
        | Avro::LocalTimestampNanos(number) => number.into(),
        Avro::Float(number) => Value::Float(number),
        Avro::Double(number) => number.into(),
        Avro::BigDecimal(number) => number.into(),
        Avro::Bytes(bytes) | Avro::Fixed(_, bytes) => Value::ByteArray(bytes),
        Avro::Decimal(number) => Value::ByteArray(Vec::try_from(number)?),
        Avro::Duration(duration) => Value::ByteArray(<[u8; 12]>::from(duration).into()),
        Avro::String(text) | Avro::Enum(_, text) => text.into(),
        Avro::Uuid(id) => id.to_string().into(),
        Avro::Union(_, datum) => stored(*datum)?,
        Avro::Array(items) => Value::List(items.into_iter().map(stored).collect::<Result<_, _>>()?),
        Avro::Record(fields) => entries(fields)?,
        Avro::Map(map) => {
            let mut sorted: Vec<_> = map.into_iter().collect();
            sorted.sort_by(|(left, _), (right, _)| left.cmp(right));
            entries(sorted)?
        }
    })
}
