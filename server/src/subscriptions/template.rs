//! Putting values in place of `{{NAME}}`, so that they stay values wherever they land.

use millrace_model::notifications::placeholders;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::values::Values;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Escape {
    None,
    /// For a header or a subject.
    Line,
    /// For the inside of a JSON string.
    Json,
    /// As JSON, and without Slack's mentions and links.
    Slack,
    /// For XML and HTML, in text or in a quoted attribute.
    Markup,
    Form,
    Url,
}

impl Escape {
    pub fn of_content_type(content_type: &str) -> Self {
        let essence = content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        match essence.rsplit(['/', '+']).next().unwrap_or_default() {
            "json" | "x-ndjson" => Self::Json,
            "xml" | "html" => Self::Markup,
            "x-www-form-urlencoded" => Self::Form,
            _ => Self::None,
        }
    }

    pub fn apply(self, value: &str) -> String {
        match self {
            Self::None => value.to_owned(),
            Self::Line => value.replace(char::is_control, " "),
            Self::Json => {
                let quoted = json!(value).to_string();
                quoted[1..quoted.len() - 1].to_owned()
            }
            Self::Slack => Self::Json.apply(&without_tags(value)),
            Self::Markup => without_tags(value)
                .replace('"', "&quot;")
                .replace('\'', "&#39;")
                .replace(|letter: char| letter.is_control() && !letter.is_ascii_whitespace(), "\u{fffd}"),
            // As a segment of a path these would lead elsewhere, even if they were encoded.
            Self::Url if matches!(value, "." | "..") => value.replace('.', "_"),
            Self::Form | Self::Url => utf8_percent_encode(value, RESERVED).to_string(),
        }
    }
}

/// What a value holds is never read as a template in its turn.
pub fn fill(template: &str, values: &Values, escape: Escape) -> String {
    let (mut filled, mut copied) = (String::new(), 0);
    for (place, name) in placeholders(template) {
        if let Some(value) = values.get(name) {
            filled.extend([&template[copied..place.start], &escape.apply(value)]);
            copied = place.end;
        }
    }
    filled + &template[copied..]
}

fn without_tags(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    const AWKWARD: &str = "a\"b\\ <c> & d='e'\r\n/é?#{{B}}";

    fn filled(template: &str, escape: Escape) -> String {
        fill(template, &[("A".into(), AWKWARD.into()), ("B".into(), "..".into())].into(), escape)
    }

    #[test]
    fn values_come_back_whole_from_json_and_forms() {
        let json = filled(r#"{"a":{"b":"{{ A }}"}}"#, Escape::of_content_type("application/vnd.x+JSON; charset=utf-8"));
        assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap(), json!({"a": {"b": AWKWARD}}));
        let form = filled("a={{A}}&b={{B}}", Escape::of_content_type("application/x-www-form-urlencoded"));
        let pairs: Vec<_> = url::form_urlencoded::parse(form.as_bytes()).collect();
        assert_eq!(pairs, [("a".into(), AWKWARD.into()), ("b".into(), "..".into())]);
    }

    #[test]
    fn values_add_no_tag_line_or_segment() {
        let markup = "a&quot;b\\ &lt;c&gt; &amp; d=&#39;e&#39;\r\n/é?#{{B}}";
        assert_eq!(filled("{{A}}", Escape::of_content_type("text/html")), markup);
        assert_eq!(filled("{{A}}", Escape::of_content_type("application/xml")), markup);
        assert!(!filled("{{A}}", Escape::Slack).contains('<'));
        assert!(!filled("{{A}}", Escape::Line).contains(['\r', '\n']));
        let url = url::Url::parse(&filled("https://a.test/x/{{B}}/{{A}}", Escape::Url)).unwrap();
        assert_eq!((url.path_segments().unwrap().count(), url.query(), url.fragment()), (3, None, None));
    }

    #[test]
    fn other_braces_are_left_alone() {
        assert_eq!(filled("{{{B}}} {{C}} {{}} {{B", Escape::None), "{..} {{C}} {{}} {{B");
    }
}
