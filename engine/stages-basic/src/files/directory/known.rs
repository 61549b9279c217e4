//! Tells a file that has arrived from one whose owner or permissions changed, which look alike by their times.

use std::collections::HashSet;
use std::fs::File;

use super::folder::Listed;
use super::offset::Offset;

/// The identities of the files that have been read and are still there. The offset holds only their sum.
#[derive(Default)]
pub struct Known {
    identities: Option<HashSet<u64>>,
}

impl Known {
    /// Removes the files that have been read. In doubt, a file is read again.
    pub fn sift(&mut self, files: &mut Vec<Listed>, offset: &mut Offset) {
        let Some(round) = offset.round else {
            self.identities = Some(HashSet::new());
            return;
        };
        let last_name = offset.place.as_ref().map(|place| place.file.name.as_str());
        let is_covered = |file: &Listed| round.covers(file.arrival, &file.stamp, last_name);
        let before = self.identities.take().unwrap_or_else(|| {
            // After a restart, the sum shows whether all the old files that were touched since had been read.
            let is_touched = |file: &Listed| file.stamp.modified <= round.until && file.arrival > round.until;
            let guess = identities(files, |file| is_covered(file) || is_touched(file));
            if sum(&guess) == offset.known { guess } else { HashSet::new() }
        });
        let is_known = |file: &Listed| file.identity.is_some_and(|identity| before.contains(&identity));
        let is_read = |file: &Listed| is_covered(file) || is_known(file);
        // A file that cannot be opened was not read, and mending its permissions is to bring it back.
        let now = identities(files, |file| is_known(file) || (is_covered(file) && File::open(&file.path).is_ok()));
        files.retain(|file| !is_read(file));
        (offset.known, self.identities) = (sum(&now), Some(now));
    }

    pub fn add(&mut self, file: &Listed, offset: &mut Offset) {
        if let (Some(identities), Some(identity)) = (&mut self.identities, file.identity)
            && identities.insert(identity)
        {
            offset.known = offset.known.wrapping_add(identity);
        }
    }
}

fn identities(files: &[Listed], is_wanted: impl Fn(&Listed) -> bool) -> HashSet<u64> {
    files.iter().filter(|file| is_wanted(file)).filter_map(|file| file.identity).collect()
}

fn sum(identities: &HashSet<u64>) -> u64 {
    identities.iter().fold(0, |sum, identity| sum.wrapping_add(*identity))
}
