//! The functions of metric rules, drift rules and alerts.

use std::borrow::Cow;

use crate::FieldPath;
use crate::expression::drift::Aspect;
use crate::expression::{Evaluated, Frame};

functions! { frame;
    Metric {
        /// In a metric rule, the figure that it watches.
        "value"() => Cow::Borrowed(frame.finding()?);
    }
    Drift {
        /// Whether a map has other field names than in the record before, in whatever order.
        "drift:names"(path: path, ignore_missing: boolean) => drift(Aspect::Names, &path, ignore_missing, frame)?;
        /// Whether a map's field names, taken in order, are not those of the record before.
        "drift:order"(path: path, ignore_missing: boolean) => drift(Aspect::Order, &path, ignore_missing, frame)?;
        /// Whether a list or a map has more or fewer entries than in the record before.
        "drift:size"(path: path, ignore_missing: boolean) => drift(Aspect::Size, &path, ignore_missing, frame)?;
        /// Whether a field has another type than in the record before.
        "drift:type"(path: path, ignore_missing: boolean) => drift(Aspect::Type, &path, ignore_missing, frame)?;
    }
    Alert {
        /// In an alert's text, what the rule found: what drifted, or how many records matched.
        "alert:info"() => Cow::Borrowed(frame.finding()?);
    }
}

fn drift(aspect: Aspect, path: &FieldPath, ignores_missing: bool, frame: &Frame) -> Evaluated<bool> {
    frame.drift()?.has_changed(aspect, path, ignores_missing, frame.record()?)
}
