// Package releasetest holds a daemon with every module on to what a release
// promises: it opens what earlier releases stored, it bounds its input, and it lasts.
package releasetest
