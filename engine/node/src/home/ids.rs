//! A local pipeline's id, which is its file's name.

use millrace_model::testing::TEST_SUFFIX;

pub const SUFFIX: &str = ".yaml";

/// A file's name as one plain step of a URL. Any other byte is written as `~` and two digits.
pub fn id_of(stem: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    stem.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("~{byte:02X}") })
        .collect()
}

/// None unless the id is that of a file which the folder could list.
pub fn stem_of(id: &str) -> Option<String> {
    let mut parts = id.split('~');
    let mut bytes = Vec::from(parts.next()?);
    for part in parts {
        bytes.push(u8::from_str_radix(part.get(..2)?, 16).ok()?);
        bytes.extend(part.get(2..)?.bytes());
    }
    let is_listed = |stem: &str| !stem.starts_with('.') && !format!("{stem}{SUFFIX}").ends_with(TEST_SUFFIX);
    let is_name = |stem: &str| !stem.is_empty() && !stem.contains(['/', '\\', '\0']);
    String::from_utf8(bytes).ok().filter(|stem| is_name(stem) && is_listed(stem) && id_of(stem) == id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_names_one_file_of_the_folder_and_nothing_else() {
        for stem in ["orders", "Orders 2.1", "größe", "a~41"] {
            assert_eq!(stem_of(&id_of(stem)).as_deref(), Some(stem));
        }
        for id in ["", "..", "~2E~2E~2Faccount", "a~2Fb", "a~5Cb", "~61", "a~2", "a~2Etest", "a b", "~job-1"] {
            assert_eq!(stem_of(id), None, "{id}");
        }
    }
}
