// Fails if a relative link in a Markdown file, or a page of the manual that another file names, leads nowhere.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { root, stop } from './lib/shell.js';

/** @param {string} file */
const read = (file) => readFileSync(join(root, file), 'utf8');

/** @param {string} file */
const withoutCodeBlocks = (file) => read(file).replace(/^```.*?^```/gms, '');

/**
 * The anchors that GitHub gives a page's headings.
 * @param {string} file
 */
function anchorsOf(file) {
  return [...withoutCodeBlocks(file).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
}

/**
 * What a file links to, each as a path from the project's folder with any anchor.
 * @param {string} file
 */
function linksOf(file) {
  if (!file.endsWith('.md')) return read(file).match(/\bdocs\/[\w/-]+\.md(#[\w-]+)?/g) ?? [];
  const links = withoutCodeBlocks(file).matchAll(/\]\((?!\w+:)([^)\s]+)\)/g);
  return [...links].map(([, link]) => (link.startsWith('#') ? file + link : join(dirname(file), link)));
}

/** @param {string} link */
function resolves(link) {
  const [file, anchor] = link.split('#');
  return existsSync(join(root, file)) && (!anchor || anchorsOf(file).includes(anchor));
}

const tracked = execFileSync('git', ['ls-files', '-z'], { cwd: root, encoding: 'utf8' }).split('\0');
const broken = tracked
  .filter((file) => file && existsSync(join(root, file)))
  .flatMap((file) => linksOf(file).flatMap((link) => (resolves(link) ? [] : `${file}: ${link}`)));
if (broken.length > 0) stop(`These links lead nowhere:\n${broken.join('\n')}`);
