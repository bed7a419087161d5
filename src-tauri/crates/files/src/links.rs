use std::fs;
use std::path::{Component, Path, PathBuf};

/// Where `path` leads, even if nothing is there yet.
pub fn link_target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(40).last().unwrap_or_default()
}

/// `path` with its links and `..` resolved, though its end may not exist.
pub fn resolve(path: &Path) -> PathBuf {
    fn walk(real: &mut PathBuf, path: &Path, links_left: &mut u32) {
        for component in path.components() {
            match component {
                Component::ParentDir => drop(real.pop()),
                Component::CurDir => {}
                other => real.push(other),
            }
            if matches!(component, Component::Normal(_))
                && *links_left > 0
                && let Ok(target) = fs::read_link(&real)
            {
                *links_left -= 1;
                real.pop();
                walk(real, dunce::simplified(&target), links_left);
            }
        }
    }
    // More than any system follows.
    let (mut real, mut links_left) = (PathBuf::new(), 255);
    walk(&mut real, path, &mut links_left);
    if links_left == 0 { PathBuf::from(std::path::MAIN_SEPARATOR_STR) } else { real }
}
