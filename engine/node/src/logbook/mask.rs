//! Hides secrets that a message has quoted by accident, as in a path or a URL.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

const HIDDEN: &str = "[secret]";
/// Hiding a shorter one would garble every line, and so give it away.
const SHORTEST: usize = 4;

/// The longest come first, since one secret may hold another.
#[derive(Default)]
pub struct Mask(BTreeSet<(Reverse<usize>, String)>);

impl Mask {
    pub fn add(&mut self, secret: &str) {
        if secret.len() < SHORTEST {
            return;
        }
        let in_form: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let (in_path, debugged) = (in_form.replace('+', "%20"), secret.escape_debug().to_string());
        let in_base64 = [STANDARD_NO_PAD.encode(secret), URL_SAFE_NO_PAD.encode(secret)];
        let slashed = secret.replace('\\', r"\\");
        let in_sql = [secret.replace('\'', "''"), slashed.replace('\'', "''"), slashed.replace('\'', r"\'")];
        let forms = [secret.to_owned(), in_form, in_path, debugged].into_iter().chain(in_base64).chain(in_sql);
        self.0.extend(forms.map(|form| (Reverse(form.len()), form)));
    }

    pub fn apply(&self, text: &str) -> String {
        let quoted = self.0.iter().filter(|(_, form)| text.contains(form.as_str()));
        quoted.fold(text.to_owned(), |text, (_, form)| text.replace(form.as_str(), HIDDEN))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_plain_in_a_url_and_in_base64() {
        let mut mask = Mask::default();
        ["s3cret", "t0p/s3cret+x", "in"].into_iter().for_each(|secret| mask.add(secret));
        let said = "t0p/s3cret+x in ?p=t0p%2Fs3cret%2Bx as dDBwL3MzY3JldCt4";
        assert_eq!(mask.apply(said), "[secret] in ?p=[secret] as [secret]");
    }
}
