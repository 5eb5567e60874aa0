export { git, gitEnvironment, runGit } from '../../bench/support/git.js';
