// A library that drivers need, as they do libstdc++. Its new version has all that the old one has.
int old_feature;
#ifdef IS_NEW
int new_feature;
#endif
