//! `f:` functions, which describe the field that an expression is about.

use super::{borrowed, integer};
use crate::expression::{Evaluated, Frame};
use crate::{Step, Value};

functions! { frame;
    Field {
        /// The field's value.
        "f:value"() => borrowed(frame.field()?);
        /// The name of the field's type.
        "f:type"() => frame.field()?.map(|field| field.value_type().name());
        /// The field's name. An item of a list has the list's name.
        "f:name"() => frame.field_path()?.name();
        /// The field's name, as `f:name` gives it.
        "field:field"() => frame.field_path()?.name();
        /// The field's path.
        "f:path"() => frame.field_path()?.to_string();
        /// The field's index in its list, or -1.
        "f:index"() => integer(match frame.field_path()?.steps() {
            [.., Step::Index(index)] => Some(*index),
            _ => None,
        });
        /// An attribute of the field, or null.
        "f:attribute"(name: text) => frame.record()?.field_attribute(frame.field_path()?, &name);
        /// The list or map that holds the field.
        "f:parent"() => borrowed(parent(frame)?);
        /// The path of the list or map that holds the field; empty for the root.
        "f:parentPath"() =>
            frame.field_path()?.parent().map(|path| if path.is_root() { String::new() } else { path.to_string() });
        /// Another field of the same map, or null.
        "f:getSiblingWithName"(name: text) => borrowed(sibling(frame, &name)?);
        /// Whether the same map has a field of this name.
        "f:hasSiblingWithName"(name: text) => sibling(frame, &name)?.is_some();
        /// Whether the same map has a field of this name, with this value and its type.
        "f:hasSiblingWithValue"(name: text, value: any) => !value.is_null() && sibling(frame, &name)? == Some(&*value);
    }
}

fn parent<'a>(frame: &Frame<'a>) -> Evaluated<Option<&'a Value>> {
    let record = frame.record()?;
    Ok(frame.field_path()?.steps().split_last().and_then(|(_, parent)| record.value.at(parent)))
}

fn sibling<'a>(frame: &Frame<'a>, name: &str) -> Evaluated<Option<&'a Value>> {
    Ok(parent(frame)?.and_then(|parent| parent.as_map()?.get(name)))
}
