//! `go.mod`.

use super::Manifest;

pub(super) fn read(text: &str) -> Option<Manifest> {
    let (mut module, mut replaced, mut block) = (None, Vec::new(), None);
    for line in text.lines() {
        let line = line.split("//").next().unwrap_or(line).replace('(', " ( ");
        let words = line.split_whitespace().map(|word| word.trim_matches(['"', '`']).to_owned());
        let words = Vec::from_iter(block.iter().cloned().chain(words));
        match &Vec::from_iter(words.iter().map(String::as_str))[..] {
            [directive, "("] => block = Some((*directive).to_owned()),
            [_, ")"] => block = None,
            ["module", name] => module = Some((*name).to_owned()),
            ["replace", name, .., "=>", folder] if folder.starts_with('.') => {
                replaced.push(((*name).to_owned(), (*folder).to_owned()));
            }
            _ => {}
        }
    }
    Some(Manifest::Go { module: module?, replaced })
}
