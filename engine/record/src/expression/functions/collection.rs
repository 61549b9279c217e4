//! Functions of lists and maps.

use compact_str::CompactString;

use super::integer;
use crate::expression::{Evaluated, Frame, coerce};
use crate::{Map, Value, java};

functions! { frame;
    Nothing {
        /// A list with no items.
        "emptyList"() => Value::List(Vec::new());
        /// A map with no entries.
        "emptyMap"() => Value::Map(Map::new());
        /// The number of items in a list; -1 for null.
        "length"(list: list) => integer(items(&list).map(<[Value]>::len));
        /// The number of entries in a map; -1 for null.
        "size"(map: map) => integer(map.as_map().map(Map::len));
        /// Whether a list is null or has no items.
        "isEmptyList"(list: list) => items(&list).is_none_or(<[Value]>::is_empty);
        /// Whether a map is null or has no entries.
        "isEmptyMap"(map: map) => map.as_map().is_none_or(Map::is_empty);
        /// The number of items in a list; 0 for null.
        "collection:size"(list: list) => integer(Some(items(&list).map_or(0, <[Value]>::len)));
        /// The item at an index of a list, or null.
        "collection:get"(list: list, index: long) =>
            usize::try_from(index).ok().and_then(|index| items(&list)?.get(index).cloned());
        /// Whether a list has an item with this value. Whole numbers match whatever their type.
        "collection:contains"(list: list, value: any) => items(&list).into_iter().flatten().any(|item| {
            *item == *value || item.as_whole().is_some_and(|whole| value.as_whole() == Some(whole))
        });
        /// The items of a list in whose text a regular expression is found.
        "collection:filterByRegExp"(list: list, regex: regex) => {
            let mut kept = Vec::new();
            for item in items(&list).into_iter().flatten().filter(|item| !item.is_null()) {
                if regex.find(&item_text(item, frame)?)?.is_some() {
                    kept.push(item.clone());
                }
            }
            kept
        };
        /// The items of a list as one text, with `null` for a null.
        "list:join"(list: list, separator: text) =>
            join(items(&list).into_iter().flatten().map(|item| item_text(item, frame)), &separator)?;
        /// The items of a list as one text, without the nulls.
        "list:joinSkipNulls"(list: list, separator: text) => {
            let present = items(&list).into_iter().flatten().filter(|item| !item.is_null());
            join(present.map(|item| item_text(item, frame)), &separator)?
        };
        /// The entries of a map as one text, in the order of Java's `HashMap`.
        "map:join"(map: map, separator: text, key_separator: text) => {
            let mut entries: Vec<_> = map.as_map().into_iter().flat_map(Map::iter).collect();
            java::hash_order(&mut entries);
            let pairs = entries.into_iter().map(|(key, value)| {
                Ok(key.clone() + &*key_separator + item_text(value, frame)?.as_str())
            });
            join(pairs, &separator)?
        };
    }
}

pub(super) fn items(list: &Value) -> Option<&[Value]> {
    if let Value::List(items) = list { Some(items) } else { None }
}

fn item_text(item: &Value, frame: &Frame) -> Evaluated<CompactString> {
    match item {
        Value::List(_) | Value::Map(_) | Value::ListMap(_) | Value::ByteArray(_) => coerce::mismatch("text", item),
        _ => Ok(java::value_text(item, frame.zone())),
    }
}

fn join(pieces: impl Iterator<Item = Evaluated<CompactString>>, separator: &str) -> Evaluated<CompactString> {
    let mut joined = CompactString::default();
    for (index, piece) in pieces.enumerate() {
        joined.extend([if index == 0 { "" } else { separator }, &piece?]);
        coerce::check_length(joined.len())?;
    }
    Ok(joined)
}
