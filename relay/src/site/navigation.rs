//! The ways around a site. A folder's path ends with a slash, and the top's is empty.

use std::ops::Bound;

use remora_ops::publishing::Site;

/// How many entries of one folder stand beside a page. The folder's own page has all.
const MOST_BESIDE: usize = 150;

pub struct Entry {
    pub title: String,
    pub address: String,
    pub depth: usize,
    pub is_folder: bool,
    pub is_current: bool,
    path: String,
}

pub fn folder_title(folder: &str) -> String {
    let name =
        folder.trim_end_matches('/').rsplit('/').next().unwrap_or_default().replace('-', " ");
    name.chars().take(1).flat_map(char::to_uppercase).chain(name.chars().skip(1)).collect()
}

/// A folder's pages, and then its folders.
pub fn within(site: &Site, folder: &str) -> Vec<Entry> {
    let (mut entries, mut from) = (Vec::new(), Bound::Included(folder.to_owned()));
    while let Some((path, page)) = site
        .pages
        .range((from, Bound::Unbounded))
        .next()
        .filter(|(path, _)| path.starts_with(folder))
    {
        let inner = path[folder.len()..].find('/').map(|at| &path[..=folder.len() + at]);
        let (path, title) = inner
            .map_or_else(|| (path.clone(), page.title.clone()), |it| (it.into(), folder_title(it)));
        // Passes over all that is in an inner folder.
        from = Bound::Excluded(if inner.is_some() {
            format!("{path}{}", char::MAX)
        } else {
            path.clone()
        });
        let (address, depth) = (site.address(&path), folder.matches('/').count());
        entries.push(Entry {
            title,
            address,
            depth,
            is_folder: inner.is_some(),
            is_current: false,
            path,
        });
    }
    entries.sort_by_key(|entry| entry.is_folder);
    entries
}

/// The top of the site, with each folder opened that leads to `path`.
pub fn around(site: &Site, path: &str) -> Vec<Entry> {
    fn open(site: &Site, folder: &str, path: &str, all: &mut Vec<Entry>) {
        let is_on_the_way =
            |it: &Entry| it.path == path || (it.is_folder && path.starts_with(&it.path));
        let entries = within(site, folder).into_iter().enumerate();
        for (_, entry) in entries.filter(|(at, it)| *at < MOST_BESIDE || is_on_the_way(it)) {
            let inner = (entry.is_folder && is_on_the_way(&entry)).then(|| entry.path.clone());
            all.push(Entry { is_current: entry.path == path, ..entry });
            inner.into_iter().for_each(|inner| open(site, &inner, path, all));
        }
    }
    let mut all = Vec::new();
    open(site, "", path, &mut all);
    all
}

/// The site's `llms.txt`.
pub fn map(site: &Site, name: &str, origin: &str) -> String {
    let plain = |text: &str| -> String {
        let escaped = text
            .chars()
            .flat_map(|c| "\\[]<>`*_".contains(c).then_some('\\').into_iter().chain([c]));
        escaped.map(|c| if c.is_control() { ' ' } else { c }).collect()
    };
    let workspace =
        String::from_iter(url::form_urlencoded::byte_serialize(site.workspace.as_bytes()));
    let lines = site.pages.iter().map(|(path, page)| {
        format!("- [{}]({origin}{}.md)\n", plain(&page.title), site.address(path))
    });
    format!(
        "# {}\n\n> Search it at {origin}/api/public/search?workspace={workspace}&q=<words>\n\n## Pages\n\n{}",
        plain(name),
        String::from_iter(lines)
    )
}
