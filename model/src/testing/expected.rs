//! A list, or only its length.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Expected<T> {
    Count(u64),
    Each(Vec<T>),
}

impl<T> Expected<T> {
    pub fn listed(&self) -> &[T] {
        match self {
            Self::Count(_) => &[],
            Self::Each(items) => items,
        }
    }

    pub fn count(&self) -> u64 {
        match self {
            Self::Count(count) => *count,
            Self::Each(items) => items.len() as u64,
        }
    }
}

/// An untagged enum would hide what is wrong with an item, and where it is.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Expected<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CountOrList(PhantomData))
    }
}

struct CountOrList<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for CountOrList<T> {
    type Value = Expected<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list, which is `[]` for none, or a count")
    }

    fn visit_u64<E: de::Error>(self, count: u64) -> Result<Self::Value, E> {
        Ok(Expected::Count(count))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Expected::Each)
    }
}
