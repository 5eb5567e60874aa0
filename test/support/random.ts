export { randomFrom } from '../../bench/support/random.js';
